"""Writes each role's defaults and its README's table of variables, from its argument spec."""

import re
import textwrap

import yaml

from tools.reference import MODULES, ROLES, inline, options_of, prose, table

HEADING = "## Variables\n"
UNSET = """\
# The variables below are left unset, so that a play's `module_defaults` and `become_user` hold. Where one shows a
# value, that is the default of the module which it is passed to.
"""


def spec_of(role):
    return yaml.safe_load((role / "meta/argument_specs.yml").read_text())["argument_specs"]["main"]["options"]


def module_defaults():
    """The default of each module option that the roles pass a variable to, by that variable."""
    options = {module.stem: options_of(module) for module in MODULES}
    defaults = {}
    for file in (file for role in ROLES for file in sorted(role.glob("tasks/*.yml"))):
        for module, arguments in re.findall(r"\.(sandbox_\w+):\n((?: +\w+: .*\n)+)", file.read_text()):
            for option, variable in re.findall(r'(\w+): "\{\{ (openclaw_\w+) \| default\(omit\)', arguments):
                if "default" in options[module][option]:
                    defaults[variable] = options[module][option]["default"]
    return defaults


def defaults_file(role, inherited):
    own, unset = [], []
    for name, entry in spec_of(role).items():
        words = re.sub(r"\[(`\w+`)\]\(#\w+\)", r"\1", prose(entry["description"]))
        comment = "".join(f"# {line}\n" for line in textwrap.wrap(words, 116))
        if "default" in entry:
            own.append(f"{comment}{name}: {inline(entry['default'])}  # noqa: var-naming[no-role-prefix]\n")
        else:
            unset.append(f"{comment}# {name}:{' ' + inline(inherited[name]) if name in inherited else ''}\n")
    return "---\n# `make docs` writes this file from meta/argument_specs.yml.\n\n" + "\n".join([*own, UNSET, *unset])


def readme(role, inherited):
    entries = {
        name: {**({"default": inherited[name]} if name in inherited else {}), **entry}
        for name, entry in spec_of(role).items()
    }
    variables = table("Variable", entries).replace("](#", "](../../docs/reference.md#")
    return f"{(role / 'README.md').read_text().partition(HEADING)[0]}{HEADING}\n{variables}\n"


def files():
    inherited = module_defaults()
    for role in ROLES:
        yield role / "defaults/main.yml", defaults_file(role, inherited)
        yield role / "README.md", readme(role, inherited)


if __name__ == "__main__":
    for path, text in files():
        path.parent.mkdir(exist_ok=True)
        path.write_text(text)
