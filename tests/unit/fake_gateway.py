"""A gateway in memory, which reads the real config file."""

import json
import time
from pathlib import Path

from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._errors import SandboxError
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._facts.containers import Program
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._facts.gateway import (
    Bystanders,
    GatewayProcess,
    GatewayState,
    Outcome,
    ReloadEvent,
)
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._host.clock import now
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._host.gateway.base import Gateway
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._host.gateway.cli import Package
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._host.processes import Finished
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._openclaw.gateway_config import GatewayConfig
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._openclaw.releases import release_of


class FakeGateway(Gateway):
    """It reloads at once where its release does, and logs that. Tests change its attributes to make it misbehave."""

    def __init__(self, paths, release, engine):
        super().__init__(paths, None)
        self.engine = engine
        self.others = Bystanders()
        self.needs_root = False
        self.proofs = 0
        self.default_image = None  # The name in the installed code. None where that cannot be read.
        self.installed = self.release = release
        self.process = self.problem = self.loaded = None
        self.logs = True
        self.rejects = False
        self.answers = True
        self.sessions = []  # Those in a turn. A callable among them is called at each listing, in place of one.
        self.starts_on = lambda _config: True
        self.calls = []
        self.restarts = 0

    def on_disk(self):
        return json.loads(Path(self.paths.config).read_text())

    def start(self):
        time.sleep(0.01)  # Later than the config's last change.
        self.release, self.loaded, self.sessions = self.installed, self.on_disk(), []
        self._seen, self._events = self.loaded, []
        self.process = GatewayProcess(pid=7, launched=now(), started=now(), port=18789, listening=True)
        time.sleep(0.02)  # Earlier than its next change, whose time the kernel rounds down.
        return self

    def look(self, port):
        return GatewayState(self.process, self.problem)

    def container(self):
        return None

    def package(self):
        return Package("/nonexistent", self.installed, 0, self.default_image)

    def running_release(self, process, last, *, sure):
        return self.release and release_of(self.release)

    def environment(self, process):
        return dict(self.paths.env)

    def engine_program(self, process, name):
        return Program.FOUND

    def openclaw(self, process, arguments, env):
        return Finished(0, '{"valid": true}', "")

    def bystanders(self, service):
        return self.others

    def restart_needs_root(self, *, renew_groups):
        return self.needs_root

    def programs(self, process):
        return set()

    def execute(self, process, command, env, seconds):
        """Every sandbox that a proof asks for works, and no session loses a tool."""
        signs = "probe:wrote probe:has-python probe:ran"
        if command[0] == "node":
            request = json.loads(Path(command[2]).read_text())
            config = GatewayConfig(request["config"], self.paths, release_of(self.installed))
            modes = [config.agent(case["agentId"]).mode for case in request["cases"]]
            seen = {"tools": [[], []], "earlier_tools": [[], []], "output": signs}
            cases = [{**seen, "sandboxed": [mode == "all", mode != "off"]} for mode in modes]
            Path(command[3]).write_text(json.dumps({"loaded": True, "cases": cases}))
        if command[1] == "create":
            binds = [word.removeprefix("--volume=") for word in command if word.startswith("--volume=")]
            self.engine.create_container("image", name=command[2].removeprefix("--name="), host_config={"Binds": binds})
        self.proofs += command[1] not in ("start", "exec")
        return Finished(0, signs, "")

    def reload_events(self, process, config, changed):
        if self.on_disk() != self._seen:
            self._seen = self.on_disk()
            outcome = Outcome.DETECTED
            if self.rejects:
                outcome = Outcome.REJECTED
            elif release_of(self.release).reloads:
                outcome, self.loaded = Outcome.APPLIED, self._seen
            self._events.append(ReloadEvent(now(), outcome, f"config {outcome}"))
        return tuple(event for event in self._events if self.logs and event.time >= changed)

    def call(self, process, method, parameters, secrets):
        self.calls.append(method)
        if not self.answers:
            raise SandboxError(f"The gateway did not answer {method}.")
        if method == "config.get":
            hashes = {"appliedConfigHash": json.dumps(self.loaded), "configRevisionHash": json.dumps(self._seen)}
            return {**hashes, "parsed": self._seen, "sourceConfig": self._seen}
        keys = [session() if callable(session) else session for session in self.sessions]
        return {"sessions": [{"key": key, "hasActiveRun": True} for key in keys if key]}

    def start_node(self, process, arguments, env):
        raise AssertionError("`call` answers without Node.")

    def is_starting(self, process):
        return False

    def restart(self, command, secrets, *, renew_groups):
        super().restart(None, secrets, renew_groups=renew_groups)

    def restart_in_its_own_way(self, seconds, *, renew_groups):
        self.restarts += 1
        self.process = None
        if self.starts_on(self.on_disk()):
            self.start()
        return Finished(0 if self.process else 1, "", "")
