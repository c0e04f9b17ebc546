"""A change to the config, from its checks to its diff."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from .._errors import SandboxError, listed
from .._host.stores import config_files
from .._host.stores.marker import read_marker
from .._openclaw.includes import ConfigDocument
from .._openclaw.paths import Paths
from .._openclaw.recovery import revert_reason
from .._openclaw.schema import problems, sandbox_paths, session_settings, tool_settings
from .._openclaw.secrets import redacted
from .._openclaw.values import dotted, get
from .installation import Installation


@dataclass(frozen=True)
class ConfigChange:
    before: ConfigDocument
    after: ConfigDocument

    @cached_property
    def texts(self) -> dict[str, str]:
        """The new text of each file that changes."""
        old = self.before.sources
        return {file: source.text for file, source in self.after.sources.items() if source.text != old[file].text}

    def check(self, installation: Installation) -> None:
        """Our own checks, which start no process."""
        release = installation.release
        found = problems(self.after.value, release)
        if found:
            raise self._invalid(found, problems(self.before.value, release))
        if not self.texts:
            return
        backup = config_files.openclaw_backup(installation.paths) if release.reverts_edits else None
        reason = backup and revert_reason(self.before, self.after, backup)
        if reason:
            raise SandboxError(
                f"OpenClaw would put {self.after.file}.bak in the place of the new config, which {reason}. "
                "Nothing was changed. Move that backup away if it is out of date, and run again."
            )
        config_files.check_writable(self.texts)

    def validate(self, installation: Installation) -> None:
        """OpenClaw's own check, where the installed release has one."""
        gateway = installation.gateway
        release = gateway.installed_release()
        if not release.validates:
            return
        found = gateway.config_issues(release, self.after.value)
        if found is None:
            installation.warn("OpenClaw is not installed here, so only the sandbox and session keys were checked.")
        elif found:
            raise self._invalid(found, gateway.config_issues(release, self.before.value) or [])

    def _invalid(self, found: list[str], earlier: list[str]) -> SandboxError:
        old = [problem for problem in found if problem in earlier]
        verdict = "was invalid before this run" if old else "would be invalid with these settings"
        return SandboxError(f"{self.before.file} {verdict}, and was left as it is. Correct this:{listed(old or found)}")

    def diff(self) -> dict[str, str]:
        header = ", ".join(self.texts) or self.before.file
        return {
            "before_header": header,
            "after_header": header,
            "before": _shown(self.before.value, None),
            "after": _shown(self.after.value, self.before.value),
        }


def write_config(
    paths: Paths,
    before: ConfigDocument,
    texts: Mapping[str, str],
    announce: Callable[[list[str]], None] = lambda _backups: None,
) -> list[str]:
    """Swap the new texts in, and return their backups. `announce` gets those just before the swap."""
    pending = read_marker(paths)
    backups = config_files.write(before, texts, announce)
    config_files.thin_backups(before, pending.backups if pending else ())
    return backups


def backup_results(backups: Sequence[str]) -> dict[str, Any]:
    return {"backup_file": backups[0] if backups else None, "backup_files": list(backups)}


def _shown(value: dict[str, Any], earlier: dict[str, Any] | None) -> str:
    blocks = {dotted(path): redacted(get(value, *path), get(earlier, *path)) for path in sandbox_paths(value)}
    blocks["session"] = session_settings(value)
    shown = {name: block for name, block in blocks.items() if block}
    shown.update((dotted(path), setting) for path, setting in tool_settings(value).items())
    return json.dumps(shown, indent=2, ensure_ascii=False) + "\n"
