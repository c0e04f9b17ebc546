"""What OpenClaw puts into a sandbox directory. An agent can write at any of these paths, so only content counts."""

from __future__ import annotations

import re

SEEDS = ("AGENTS.md", "SOUL.md", "IDENTITY.md", "USER.md", "BOOTSTRAP.md", "TOOLS.md", "HEARTBEAT.md")
STATE_FILES = ("openclaw-workspace-state.json", ".openclaw/workspace-state.json")  # Newer releases use a database.
SIGNS_OF_USE = frozenset((*SEEDS, "skills", ".openclaw", STATE_FILES[0]))  # A folder with none was never a sandbox's.
OWN_NAMES = SIGNS_OF_USE | {".git"}  # All that OpenClaw puts at a directory's top.
_MIRROR = r"(?:\.openclaw/sandbox-skills/)?skills"
_FOLDERS = re.compile(
    rf"{_MIRROR}(/.*)?|\.openclaw(/sandbox-skills)?"
    r"|\.git(/(branches|hooks|info|objects(/info|/pack)?|refs(/heads|/tags)?))?"
)
_SKILL_FILE = re.compile(rf"{_MIRROR}/([^/]+)/(.+)")
_GIT_TEMPLATE = re.compile(r"\.git/(description|info/exclude|hooks/[a-z-]+\.sample)")
_FRONT_MATTER = re.compile(rb"\A---\r?\n.*?\n---\s*", re.DOTALL)

_GIT_SETTING = r"\t(repositoryformatversion|filemode|bare|logallrefupdates|ignorecase|symlinks) = (true|false|0)\n"
_STATE_FIELD = r'"version": ?\d+|"(bootstrapSeeded|onboardingCompleted|setupCompleted)At": ?"[\d:.TZ-]+"'
_SKILL_KEY = r'"\[\\"[\w.:-]+\\",\\"[\w.: -]+\\"\]"'
_SYNC_FIELD = (
    rf'"entryKeys": ?\[(\s*{_SKILL_KEY},?)*\s*\]|"skillRootsFingerprint": ?"[0-9a-f]{{64}}"|"skillsVersion": ?\d+'
)
# The files that have no original, by path: each holds just what its writer puts there.
_GENERATED = {
    r"\.git/HEAD": r"ref: refs/heads/(master|main)\n",
    r"\.git/config": rf"\[core\]\n({_GIT_SETTING})+",
    r"(openclaw-|\.openclaw/)workspace-state\.json": rf"\{{(\s*({_STATE_FIELD}),?)*\s*\}}\s*",
    rf"{_MIRROR}/\.openclaw-sync\.json": rf"\{{(\s*({_SYNC_FIELD}),?)*\s*\}}\s*",
}


def is_own_folder(path: str) -> bool:
    return _FOLDERS.fullmatch(path) is not None


def may_be_own_file(path: str) -> bool:
    """Whether OpenClaw ever writes at this path."""
    return path.partition("/")[0] in OWN_NAMES


def is_generated(path: str, content: bytes) -> bool:
    text = content.decode(errors="replace")
    return any(re.fullmatch(name, path) and re.fullmatch(shape, text) for name, shape in _GENERATED.items())


def skill_file(path: str) -> tuple[set[str], str] | None:
    """For a file of the skills mirror, the names that its skill's folder may have, and its path in that folder."""
    found = _SKILL_FILE.fullmatch(path)
    return ({found[1], re.sub(r"-\d+$", "", found[1])}, found[2]) if found else None  # Namesakes get a number.


def git_template(path: str) -> str | None:
    """For a file that `git init` copies, its path among git's templates."""
    found = _GIT_TEMPLATE.fullmatch(path)
    return found[1] if found else None


def seed_from(template: bytes) -> bytes:
    return _FRONT_MATTER.sub(b"", template)
