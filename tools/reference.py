"""Prints docs/reference.md from the modules' documentation."""

import ast
import re
import runpy
from pathlib import Path

import yaml

ROOT = Path(__file__).resolve().parents[1]
FRAGMENTS = runpy.run_path(str(ROOT / "plugins/doc_fragments/gateway.py"))["ModuleDocFragment"]
MODULES = sorted((ROOT / "plugins/modules").glob("sandbox_*.py"))
ROLES = sorted((ROOT / "roles").iterdir())


def block(module, name):
    nodes = (node for node in ast.parse(module.read_text()).body if isinstance(node, ast.Assign))
    return next(node.value.value for node in nodes if node.targets[0].id == name)


def fragment_options(name):
    return yaml.safe_load(getattr(FRAGMENTS, "".join(name.split(".")[3:]).upper() or "DOCUMENTATION"))["options"]


def options_of(module):
    """A module's documented options, those of its fragments included."""
    documentation = yaml.safe_load(block(module, "DOCUMENTATION"))
    options = dict(documentation["options"])
    for name in documentation["extends_documentation_fragment"]:
        options.update(fragment_options(name))
    return options


def prose(description):
    text = " ".join(description) if isinstance(description, list) else description
    text = re.sub(r"\bM\(openclaw_ops\.sandbox\.(\w+)\)", r"[`\1`](#\1)", text)
    text = re.sub(r"\bR\(([^,]+), [^)]+\)", r"\1", text)
    return re.sub(r"\b(?:C|O|V|E|RV)\(([^)]+)\)", r"`\1`", text)


def table(heading, entries):
    return "\n".join([f"| {heading} | Type | Meaning |", "|---|---|---|", *rows(entries)])


def rows(entries, prefix=""):
    for name, entry in entries.items():
        text = prose(entry["description"])
        text += " Required." * entry.get("required", False)
        if "choices" in entry:
            text += f" Choices: {', '.join(f'`{choice}`' for choice in entry['choices'])}."
        if "default" in entry:
            text += f" Default: `{inline(entry['default'])}`."
        if entry.get("returned", "success") != "success":
            text += f" Returned {prose(entry['returned'])}."
        yield f"| `{prefix}{name}` | {entry['type']} | {text} |"
        yield from rows(entry.get("contains") or entry.get("suboptions") or {}, f"{prefix}{name}.")


def inline(value):
    return yaml.safe_dump(value, default_flow_style=True).splitlines()[0]


def without(entries, shared):
    return {name: entry for name, entry in entries.items() if name not in shared}


def sections():
    yield "# Reference"
    yield "`make docs` generates this page from the modules' own documentation."
    yield (
        "Each role's README has its variables: "
        + ", ".join(f"[{role.name}](../roles/{role.name}/README.md)" for role in ROLES)
        + "."
    )
    shared = fragment_options("openclaw_ops.sandbox.gateway")
    yield "## Options of every module"
    yield "All modules support check and diff mode, and form the action group `openclaw_ops.sandbox.sandbox`."
    yield table("Option", shared)
    for module in MODULES:
        yield from (f"## {module.stem}", prose(yaml.safe_load(block(module, "DOCUMENTATION"))["description"]))
        yield table("Option", without(options_of(module), shared))
        yield table("Result", yaml.safe_load(block(module, "RETURN")))
        yield f"```yaml{block(module, 'EXAMPLES')}```"


def page():
    return "\n\n".join(sections()) + "\n"


if __name__ == "__main__":
    print(page(), end="")
