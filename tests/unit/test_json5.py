import copy
import random

import json5
import pytest
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._json5.editor import REMOVE, edit, edited
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._json5.parser import MAX_DEPTH, Json5Error, parse

from tests.json5_documents import KEYS, document

NEW_VALUES = ("all", 'it\'s "q" \\\\ \n é', 24, 0.5, True, [], ["a", 1], {"k": {"x-y": [None]}}, REMOVE, REMOVE, REMOVE)


def library_value(text):
    """The Python library leaves an escaped surrogate pair unjoined."""
    return json5.loads(text.replace(r"\ud83e\udd9e", "🦞"))


def objects(value, path=()):
    if isinstance(value, dict):
        yield path, value
    if isinstance(value, (dict, list)):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from objects(inner, (*path, key))


class Everywhere(dict):
    def get(self, key):
        return self


@pytest.mark.parametrize("seed", range(8))
def test_a_library_reads_the_intended_value_and_other_text_stays(seed):
    chance = random.Random(seed)
    for _ in range(40):
        text, comments = document(chance)
        intended, root = library_value(text), parse(text, Everywhere(all=1))
        assert root.value == intended
        path, target = chance.choice(list(objects(intended)))
        edits = {(*path, key): chance.choice(NEW_VALUES) for key in chance.sample(sorted({*KEYS[:3], *target}), 3)}
        node = root
        for key in path:
            node = [member.node for member in node.members if member.key == key][-1]
        for (*_, key), value in edits.items():
            target.pop(key, None)
            target.update({} if value is REMOVE else {key: copy.deepcopy(value)})

        result = edit(text, edits)

        assert library_value(result) == intended == edited(root.value, edits), (text, result)
        assert result.startswith(text[: node.start + 1])
        assert result.endswith(text[node.end - 1 :])
        touched = "".join(text[m.start : m.node.end] for m in node.members if (*path, m.key) in edits)
        assert all(text[m.start : m.node.end] in result for m in node.members if (*path, m.key) not in edits)
        assert all(comment in result or comment in touched for comment in comments)


@pytest.mark.parametrize(
    ("before", "edits", "after"),
    [
        ("{}\n", {("a", "b"): 1}, '{\n  "a": {\n    "b": 1\n  }\n}\n'),
        (
            "{\r\n\ta: 'x', // why\r\n}",
            {("b", "c"): "y"},
            "{\r\n\ta: 'x', // why\r\n\tb: {\r\n\t\tc: 'y',\r\n\t},\r\n}",
        ),
        ('{\n    "a": 1 // one\n}', {("b",): 2}, '{\n    "a": 1, // one\n    "b": 2\n}'),
        ('{"a":1}', {("b", "c"): 2}, '{"a":1,"b":{"c":2}}'),
        ("{ a: 1 }", {("b", "c d"): [1, 2]}, '{ a: 1, b: { "c d": [1, 2] } }'),
        ("{ a: {} }", {("a", "b"): 1}, "{ a: { b: 1 } }"),
        ("{ a: \"x\", b: 'y' }", {("b",): "z"}, "{ a: \"x\", b: 'z' }"),
        ("{\n  a: [1],\n}", {("a",): [1, 2]}, "{\n  a: [1, 2],\n}"),
        ("{ a: 1, a: 2 }", {("a",): 3}, "{ a: 1, a: 3 }"),
        ("{ a: 1, b: 2, a: 3 }", {("a",): REMOVE}, "{ b: 2 }"),
        ('{\n  "a": 1,\n  "b": 2\n}', {("b",): REMOVE}, '{\n  "a": 1\n}'),
        ("{\n  a: 1, // stays\n  b: 2,\n}", {("a",): REMOVE}, "{\n  // stays\n  b: 2,\n}"),
    ],
)
def test_edits_follow_the_files_style(before, edits, after):
    assert edit(before, edits) == after


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "line 1, column 1: expected a value, but the file ends"),
        ("{\n a: hunter2\n}", "line 2, column 5: expected a value"),
        ("{\n a: 1\n b: 2}", "line 3, column 2: expected ',' or '}'"),
        ("{a: 'hunter2\n}", "line 1, column 5: this string is never closed"),
        ("{} /* hunter2", "line 1, column 4: this comment is never closed"),
        ("[" * 10**6, f"line 1, column {MAX_DEPTH + 1}: nested deeper than {MAX_DEPTH} levels"),
    ],
    ids=range(6),
)
def test_errors_give_the_place_and_quote_nothing(text, message):
    with pytest.raises(Json5Error) as caught:
        parse(text)
    assert str(caught.value) == message
