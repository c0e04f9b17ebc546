"""Seeded JSON5 documents in every style that the grammar allows."""

import json

KEYS = ("a", "b", "mode", "$x", "_y", "clé", "沙箱", "two words", "it's", "", "0", "null")
SCALARS = (
    *("true", "false", "null", "0", "-1", "+7", "0x1F", "-0Xa", ".5", "5.", "1e3", "-2.5E-2", "Infinity", "-Infinity"),
    *('""', "'a'", '"${VAR}"', "'say \"hi\"'", r"'it\'s'", r'"\u00e9\x41\n\0\q"', r'"\ud83e\udd9e"', '"🦞"'),
    *('"a\\\nb"', '"a\\\r\nb"', '"// no comment"', "'/* nor this */'", '"},]"'),
)


def document(chance):
    """A document, and the comments in it. Each comment is unique."""
    newline, comments = chance.choice(("\n", "\r\n")), []
    multiline, step = chance.random() < 0.6, chance.choice(("  ", "\t", "    "))

    def gap():
        if chance.random() < 0.12:
            comments.append(chance.choice(("/* c{} }},'*/", '// c{} ",}}')).format(len(comments)))
            return " " + comments[-1] + newline * comments[-1].startswith("//")
        return chance.choice(("", "", "", " ", "\xa0", newline))

    def key():
        name = chance.choice(KEYS)
        bare = name.replace("$", "_").isidentifier() and chance.random() < 0.6
        return name if bare else json.dumps(name, ensure_ascii=chance.random() < 0.3)

    def value(depth, kind=None):
        kind = kind or chance.choice("sso" if depth > 1 else "sooa") if depth < 4 else "s"
        if kind == "s":
            return chance.choice(SCALARS)
        lead = newline + step * (depth + 1) if multiline else " "
        members = [
            lead + (f"{key()}{gap()}:{gap()}" if kind == "o" else "") + value(depth + 1) + gap()
            for _ in range(chance.randrange(4))
        ]
        body = f",{gap()}".join(members[:2]) + "".join(f",{member}" for member in members[2:])
        body += "," * (bool(members) and chance.random() < 0.5) + gap() + lead.removesuffix(step) * bool(members)
        return f"{{{body}}}" if kind == "o" else f"[{body}]"

    text = chance.choice(("", "\ufeff")) + gap() + value(0, "o") + gap()
    return text, [comment for comment in comments if comment in text]


def damaged(chance):
    """A document with a few characters changed, which may or may not still be JSON5."""
    text = document(chance)[0]
    for _ in range(chance.randrange(3)):
        at = chance.randrange(len(text) + 1)
        text = (
            text[:at]
            + chance.choice(("", *"{}[]:,'\"\\/*.-+0189exuN \n\r\t\0\u2028\u200d\x85"))
            + text[at + chance.randrange(2) :]
        )
    return text
