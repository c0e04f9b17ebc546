"""The settings that govern a sandbox, compared key by key."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from .._json5.editor import REMOVE, KeyPath, edited
from .schema import TOOL_PATHS, governing_paths, governing_settings
from .secrets import HIDDEN, redacted
from .values import get, same

Settings = dict[str, Any]  # As `governing_settings` gives them: by block, such as "sandbox" or "docs tools".

_PLAIN_TOOL_KEYS = ("allow", "alsoAllow", "deny", "profile", "security", "ask")


@dataclass(frozen=True)
class Difference:
    """One key with two values. An absent key is None, and a list counts as one value."""

    key: tuple[str, ...]  # It begins with the block.
    old: Any = field(compare=False, repr=False)
    new: Any = field(compare=False, repr=False)
    old_depth: int = field(compare=False)  # How many of the key's parents the old settings had.

    @property
    def agent(self) -> str | None:
        """None for a block that all agents share."""
        return self.key[0].rpartition(" ")[0] or None

    @property
    def section(self) -> str:
        """`sandbox`, `tools` or `session`."""
        return self.key[0].rpartition(" ")[2]

    @property
    def name(self) -> str:
        """The key within its block."""
        return ".".join(self.key[1:])

    def path_in(self, blocks: Mapping[str, KeyPath]) -> KeyPath:
        """`blocks` are a config's `governing_paths`."""
        return (*blocks[self.key[0]], *self.key[1:])

    def safe(self, value: Any) -> Any:
        """One of its values, with secrets hidden."""
        keys = self.key[1:]
        if value is None or self.section == "session":
            return value
        if self.section == "sandbox":
            return get(redacted(edited({}, {keys: value})), *keys, default=HIDDEN)
        is_managed = any(keys[: len(path)] == path for path in TOOL_PATHS)
        return value if is_managed or keys[-1] in _PLAIN_TOOL_KEYS or isinstance(value, bool) else HIDDEN

    def shown(self, value: Any) -> str:
        return "unset" if value is None else json.dumps(self.safe(value), ensure_ascii=False)


def differences(old: Any, new: Any, key: tuple[str, ...] = (), old_depth: int = 0) -> Iterator[Difference]:
    if not all(side is None or isinstance(side, dict) for side in (old, new)):
        if not same(old, new):
            yield Difference(key, old, new, old_depth)
        return
    depth = old_depth if old is None else len(key)
    for name in {**(old or {}), **(new or {})}:
        yield from differences(get(old, name), get(new, name), (*key, name), depth)


def changed_keys(before: dict[str, Any], after: dict[str, Any]) -> list[Difference]:
    """How the governing settings of two configs differ."""
    return list(differences(governing_settings(before), governing_settings(after)))


def put_back(config: dict[str, Any], keys: Iterable[Difference]) -> dict[KeyPath, Any]:
    """The edits that give these keys their old values, where their agents still exist.

    An object that was made for them goes with its last key, since an empty `codeMode` is not the same as none.
    """
    blocks = governing_paths(config)
    present = [each for each in keys if each.key[0] in blocks]
    edits = {each.path_in(blocks): REMOVE if each.old is None else each.old for each in present}
    after = edited(config, edits)
    for each in present:
        path = each.path_in(blocks)
        outermost = len(blocks[each.key[0]]) + each.old_depth
        made = (path[:length] for length in range(outermost, len(path)))
        emptied = next((parent for parent in made if _is_hollow(get(after, *parent))), None)
        if emptied:
            del edits[path]
            edits[emptied] = REMOVE
    return edits


def _is_hollow(value: Any) -> bool:
    return isinstance(value, dict) and all(map(_is_hollow, value.values()))
