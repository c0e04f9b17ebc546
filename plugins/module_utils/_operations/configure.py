"""sandbox_config: edits the sandbox, session and tool settings in place."""

from __future__ import annotations

import os
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from .._facts.record import LastRollout
from .._host import files
from .._host.stores.record import update_record
from .._json5.editor import edited
from .._openclaw.gateway_config import effective
from .._openclaw.includes import ConfigDocument, Source
from .._openclaw.schema import roster, session_settings
from .._openclaw.secrets import redacted
from .._openclaw.values import DEFAULT_SANDBOX, get
from .._policy.completion import with_code_mode
from .._policy.edits import edits_for, entry_of
from .._policy.hand_edits import settings_without
from .._policy.limits import match_swap
from .._policy.request import Request
from .._steps.compare import edits_left_alone
from .._steps.installation import Installation
from .._steps.write import ConfigChange, backup_results, write_config


@dataclass(frozen=True)
class ConfigOptions:
    sandbox: dict[str, Any] | None
    session: dict[str, Any] | None
    tools: dict[str, Any] | None
    agent: str | None
    exclusive: bool
    create: bool


def configure(installation: Installation, options: ConfigOptions) -> dict[str, Any]:
    paths = installation.paths
    with installation.exclusively():
        creating = options.create and not os.path.lexists(paths.config)
        before = _empty(paths.config) if creating else installation.document
        entry = None if options.agent is None else entry_of(roster(before.value), options.agent)
        request = _request(options).tidied(installation.release)
        request = with_code_mode(request, before.value, installation.release, isolate=False)
        if not options.exclusive:
            desired = edited(before.value, edits_for(before.value, request))
            swap = match_swap(before.value, desired, partial(request.names_path, before.value))
            request = request.add_settings(before.value, swap)
        change = ConfigChange(before, before.edit(edits_for(before.value, request, exclusive=options.exclusive)))
        change.check(installation)
        if change.texts:
            change.validate(installation)
        texts = {before.file: change.after.sources[before.file].text} if creating else change.texts
        backups, last = [], installation.record.rollout
        if texts and not installation.check_mode:
            with files.wrap_os_errors(f"create the folder of {before.file}"):
                os.makedirs(os.path.dirname(before.file), mode=0o700, exist_ok=True)
            backups = write_config(paths, before, texts)
        if last and not (creating or installation.check_mode):
            _update_record(installation, last, change.after.value, request)
    after = change.after.value
    own = get(after, *entry, "sandbox", default={}) if entry else {}
    return {
        "changed": bool(texts),
        "diff": change.diff(),
        "effective": redacted(effective(get(after, *DEFAULT_SANDBOX, default={}), own, installation.release)),
        "session": session_settings(after),
        **backup_results(backups),
    }


def _update_record(installation: Installation, last: LastRollout, after: dict[str, Any], request: Request) -> None:
    """What this module sets is no hand edit."""
    settings = settings_without(after, edits_left_alone(installation, after, request))
    if last.settings != settings:
        update_record(installation.paths, rollout=replace(last, settings=settings))


def _empty(path: str) -> ConfigDocument:
    return ConfigDocument.load(path, lambda file: Source.parse(file, "{}\n"))


def _request(options: ConfigOptions) -> Request:
    if options.agent is None:
        return Request(sandbox=options.sandbox, session=options.session, tools=options.tools)
    return Request(
        agents={} if options.sandbox is None else {options.agent: options.sandbox},
        session=options.session,
        agent_tools={} if options.tools is None else {options.agent: options.tools},
    )
