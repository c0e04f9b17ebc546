"""Keys that differ from the inventory, or that someone has changed since the last rollout."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

from .._json5.editor import edited
from .._openclaw.schema import governing_paths, governing_settings
from .._openclaw.settings import Difference, Settings, changed_keys, differences, put_back
from .findings import ROLL_OUT, Finding
from .looseness import Looseness
from .profiles import Profile
from .request import Request


def setting_drift(
    present: dict[str, Any], wanted: dict[str, Any], named: Request, profile: Profile
) -> Iterator[Finding]:
    """The keys that the inventory gives another value. The profile's own keys have a finding of their own."""
    blocks, profiles_own = governing_paths(present), {("sandbox", key) for key in profile.sandbox}
    for each in changed_keys(present, wanted):
        if named.names(each) and each.key not in profiles_own:
            yield Finding(
                "setting-drift",
                f"{each.name} is {each.shown(each.old)}, and should be {each.shown(each.new)} by the inventory.",
                ROLL_OUT,
                each.path_in(blocks),
                each.agent,
                values={"wanted": each.safe(each.new), "actual": each.safe(each.old)},
            )


def hand_edits(recorded: Settings, present: dict[str, Any], wanted: dict[str, Any], named: Request) -> list[Difference]:
    """The keys that have changed since they were recorded, and on which this run has no say."""
    blocks, ours = governing_paths(present), set(changed_keys(present, wanted))
    return [
        each
        for each in differences(recorded, governing_settings(wanted))
        if each.key[0] in blocks and each not in ours and not named.names(each)
    ]


def loosening_edits(
    config: dict[str, Any], edits: Sequence[Difference], looseness: Callable[[dict[str, Any]], Looseness]
) -> dict[Difference, list[str]]:
    """The edits that make the config looser, each with the weaknesses that it brings.

    From the config without any of them, it lets in one setting at a time, for all agents at once.
    """

    def without(keys: Iterable[Difference]) -> Looseness:
        return looseness(edited(config, put_back(config, keys)))

    earlier, held_back = without(edits), set(edits)
    if not looseness(config).beyond(earlier):
        return {}
    loosening = {}
    for group in _by_setting(edits):
        new = without(held_back - set(group)).beyond(earlier)
        for each in group:
            agents = (each.agent, None) if each.agent else new.keys()
            brought = list(dict.fromkeys(words for agent in agents for words in new.get(agent, ())))
            if brought:
                loosening[each] = brought
            else:
                held_back.remove(each)
    return loosening


def _by_setting(edits: Iterable[Difference]) -> list[list[Difference]]:
    """The agents' own keys come first, since they may shield an agent from a shared one."""
    groups: dict[tuple[bool, str, tuple[str, ...]], list[Difference]] = {}
    for each in edits:
        groups.setdefault((each.agent is None, each.section, each.key[1:3]), []).append(each)
    return [groups[setting] for setting in sorted(groups)]


def hand_edit_findings(
    config: dict[str, Any],
    edits: Iterable[Difference],
    loosening: Mapping[Difference, Sequence[str]],
    *,
    reverts: bool = False,
) -> Iterator[Finding]:
    blocks = governing_paths(config)
    for each in edits:
        name, fix = (
            "hand-edit",
            f"Revert the edit, or run the profile's playbook, which {'reverts' if reverts else 'accepts'} it.",
        )
        message = f"{each.name} has gone from {each.shown(each.old)} to {each.shown(each.new)} since the last rollout."
        if each in loosening:
            name, message = "loosened-by-hand", f"{message} {loosening[each][0]}"
            fix = "Put it back (openclaw_sandbox_escapes: remove does), or name it in the inventory to keep it."
        values = {"wanted": each.safe(each.old), "actual": each.safe(each.new)}
        yield Finding(name, message, fix, each.path_in(blocks), each.agent, values=values)


def settings_without(config: dict[str, Any], edits: Iterable[Difference]) -> Settings:
    """What to record of a config, so that these hand edits go on showing."""
    return governing_settings(edited(config, put_back(config, edits)))
