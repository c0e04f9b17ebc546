"""Has OpenClaw judge a config that is not live yet."""

from __future__ import annotations

import json
import os
import tempfile
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from ..._errors import SandboxError
from ..._openclaw.paths import Paths
from ..._openclaw.releases import Release
from ..._openclaw.secrets import masked, secrets_in
from ..._openclaw.values import get
from .. import files
from ..processes import Finished
from .cli import json_in

_SHOWN = 10


def issues(
    openclaw: Callable[[Sequence[str], Mapping[str, str]], Finished],
    paths: Paths,
    release: Release,
    config: dict[str, Any],
) -> list[str]:
    """What `openclaw config validate` objects to."""
    beside = os.path.dirname(paths.config)
    with tempfile.TemporaryDirectory() as scratch:
        # Validating would create the state database. Where there is none yet, there is no plugin to find either.
        untouched = release.registry == "sqlite" and not os.path.exists(paths.database)
        state = scratch if untouched or not os.path.isdir(paths.state) else paths.own_state
        candidate = os.path.join(beside if os.path.isdir(beside) else scratch, ".ansible-candidate.json")
        with files.temporary(candidate, json.dumps(config).encode()):
            own = paths.view.own_names(candidate)[0]
            env = {"OPENCLAW_CONFIG_PATH": own, "OPENCLAW_STATE_DIR": state, "OPENCLAW_CONFIG_READONLY": "1"}
            done = openclaw(["config", "validate", "--json"], env)
    verdict = json_in(done.output) or json_in(done.errors) or {}
    if verdict.get("valid") is True:
        return []
    secrets = secrets_in(config)
    if not verdict.get("issues"):
        said = done.quoted(secrets)
        raise SandboxError(f"`openclaw config validate` does not work, so the config was left alone: {said}")
    return [f"{get(i, 'path')}: {masked(str(get(i, 'message')), secrets)}" for i in verdict["issues"][:_SHOWN]]
