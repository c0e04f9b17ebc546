import json
import os
import re
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._host.clock import now
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._json5.editor import REMOVE, edited
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._openclaw.paths import Paths
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._openclaw.times import HOUR
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._operations.audit import AuditOptions, audit
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._operations.configure import ConfigOptions, configure
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._operations.directory import (
    DirectoryOptions,
    directory,
)
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._operations.info import InfoOptions, info
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._operations.provision import (
    ProvisionOptions,
    provision,
)
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._operations.prune import PruneOptions, prune
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._operations.rollout import RolloutOptions, rollout
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._steps import activate, wait
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._steps.installation import Installation

from .fake_engine import FakeEngine
from .fake_gateway import FakeGateway
from .support import REGISTRY_TABLE

DEFAULTS = {"escapes": "refuse", "wait": 0, "gateway_timeout": 1, "trash_days": 7, "directories": True}
DEFAULTS |= {"containers": ["idle", "aged"], "state": "present", "profile": "production", "manual_changes": "accept"}


class FakeHost:
    """Real files in a temporary home, with a fake gateway and a fake engine. It runs whole operations."""

    def __init__(self, home, engine, release):
        self.state, self.engine, self.warnings = home / ".openclaw", engine, []
        (self.state / "state").mkdir(parents=True)
        self.socket = home / "engine.sock"
        self.socket.touch()
        self.paths = Paths.of({"HOME": str(home), "XDG_RUNTIME_DIR": str(home)}, os.path.exists)
        self.gateway = FakeGateway(self.paths, release, engine)
        with closing(sqlite3.connect(self.paths.database)) as connection:
            connection.execute(REGISTRY_TABLE)

    def configure(self, sandbox=None, **sections):
        config = {"agents": {"defaults": {"sandbox": sandbox or {"mode": "off"}}}, **sections}
        Path(self.paths.config).write_text(json.dumps(config))
        return self

    def config(self):
        return self.gateway.on_disk()

    def write(self, path, content="words", *, days=0):
        """A file under the state directory. With `days`, it and its folder are that old."""
        path = self.state / path
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        for each in (path, path.parent) if days else ():
            os.utime(each, (time.time() - days * 86400,) * 2)
        return path

    def store_chats(self, *keys):
        """For the releases that keep them as JSON."""
        self.write("agents/main/sessions/sessions.json", json.dumps({key: {} for key in keys}))
        return self

    def approve_pairings(self, channel, *senders, account="default"):
        with closing(sqlite3.connect(self.paths.database)) as connection, connection:
            connection.execute(
                "CREATE TABLE IF NOT EXISTS channel_pairing_allow_entries (channel_key, account_id, entry)"
            )
            rows = [(channel, account, sender) for sender in senders]
            connection.executemany("INSERT INTO channel_pairing_allow_entries VALUES (?, ?, ?)", rows)
        return self

    def age_records(self, hours):
        with closing(sqlite3.connect(self.paths.database)) as connection, connection:
            then = now() - hours * HOUR
            connection.execute(
                "UPDATE sandbox_registry_entries SET created_at_ms = ?, last_used_at_ms = ?", (then, then)
            )

    def _run(self, operation, options_class, check_mode=False, **given):
        options = {name: given.pop(name, DEFAULTS.get(name)) for name in options_class.__dataclass_fields__}
        assert not given
        installation = Installation(self.gateway, check_mode, self.warnings.append, str(self.socket))
        return operation(installation, options_class(**options))

    def rollout(self, **options):
        return self._run(rollout, RolloutOptions, **options)

    def audit(self, **options):
        return self._run(audit, AuditOptions, **options)

    def directory(self, **options):
        return self._run(directory, DirectoryOptions, **options)

    def set(self, **options):
        return self._run(configure, ConfigOptions, **options)

    def edit(self, changes):
        """A hand edit, by dotted keys. `sandbox` stands for the default block, and None removes."""
        paths = (tuple(re.sub("^sandbox", "agents.defaults.sandbox", key).split(".")) for key in changes)
        edits = {path: REMOVE if value is None else value for path, value in zip(paths, changes.values(), strict=True)}
        Path(self.paths.config).write_text(json.dumps(edited(self.config(), edits)))
        return self

    def prune(self, **options):
        return self._run(prune, PruneOptions, **options)

    def provision(self, **options):
        return self._run(provision, ProvisionOptions, **options)

    def info(self, **options):
        return self._run(info, InfoOptions, **options)


@pytest.fixture
def fake_host(tmp_path, monkeypatch):
    engine = FakeEngine().install(monkeypatch)
    for module, name in ((wait, "_PAUSE_SECONDS"), (activate, "_PAUSE_SECONDS"), (activate, "_APPEAR_SECONDS")):
        monkeypatch.setattr(module, name, 0.01)
    monkeypatch.setattr(activate, "_NUDGE_AFTER", 10)
    return lambda release="2026.9.6": FakeHost(tmp_path, engine, release)
