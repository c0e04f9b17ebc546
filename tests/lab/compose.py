"""A host's gateway in a container under Docker Compose, laid out as OpenClaw's own Compose file has it."""

import grp
import json
import os
import sys
import sysconfig
from concurrent.futures import ThreadPoolExecutor

from . import engines
from .gateway import TOKEN, Gateway
from .hosts import model_port
from .images import IMAGE
from .places import CHECKOUT
from .processes import spawn, wait_for
from .tools import CACHE, compose, run

STATE = "/home/node/.openclaw"
LIBATOMIC = f"/usr/lib/{sysconfig.get_config_var('MULTIARCH')}/libatomic.so.1"  # Node needs it.
SOCKET, PROGRAM = f"{engines.SOCKET}:/var/run/docker.sock", "/usr/bin/docker:/usr/local/bin/docker:ro"


class ComposedGateway(Gateway):
    """The host is left with neither Node nor OpenClaw. Tests change `service` before `start`."""

    def __init__(self, host):
        super().__init__(host)
        host.gateway, self._models = self, {}
        for name in ("node", "openclaw"):
            (host.home / ".local/bin" / name).unlink()
        self.workspace = host.home / "elsewhere"
        host.run("mkdir", "-p", self.workspace, host.state / "workspace")
        self.file, self.name = host.home / "compose.json", f"{host.name}-openclaw-gateway-1"
        self.service = {
            "image": IMAGE,
            "user": f"{host.uid}:{host.gid}",
            "group_add": [str(grp.getgrnam("docker").gr_gid)],
            "working_dir": str(host.package),
            "environment": ["HOME=/home/node", f"PATH={CACHE}/node/bin:/usr/local/bin:/usr/bin:/bin"],
            "volumes": [f"{host.state}:{STATE}", f"{self.workspace}:{STATE}/workspace", SOCKET, PROGRAM],
            "tmpfs": [f"/home/node:uid={host.uid}"],
            "network_mode": "none",
            "init": True,
            "restart": "unless-stopped",
            "command": ["node", "dist/index.js", "gateway", "--port", str(host.port)],
        }

    def configure(self, sandbox=None, **sections):
        """The token is known to the container alone."""
        config = self.host.configure(sandbox, **sections).config()
        del config["logging"], config["gateway"]["auth"]["token"]
        self.host.write(self.host.config_path, json.dumps(config, indent=2))
        return self

    def compose(self, *arguments):
        service = {
            **self.service,
            "environment": [*self.service["environment"], f"OPENCLAW_GATEWAY_TOKEN={TOKEN}"],
            "volumes": [*self.service["volumes"], f"{CACHE}:{CACHE}:ro", f"{LIBATOMIC}:{LIBATOMIC}:ro"],
        }
        services = {
            "openclaw-gateway": service,
            "openclaw-cli": {**service, "command": ["node", "dist/index.js", "--version"], "restart": "no"},
        }
        self.file.write_text(json.dumps({"services": services, "volumes": {"own": {}}}))
        plugins = self.host.home / "docker-config/cli-plugins"
        if not plugins.exists():
            plugins.mkdir(parents=True)
            (plugins / "docker-compose").symlink_to(compose())
        run("docker", "--config", plugins.parent, "compose", "-p", self.host.name, "-f", self.file, *arguments)

    def start(self):
        self.compose("up", "--detach", "--timeout=0")
        try:
            wait_for(self.ready, "the gateway", 180)
        except TimeoutError as error:
            raise TimeoutError(self.host.docker.logs(self.name).decode()) from error
        return self

    def stop(self):
        for model in self._models.values():
            model.kill()

    def started(self):
        return self.host.docker.inspect_container(self.name)["State"]["StartedAt"]

    def _network(self):
        """Each start has a new one, which needs a model of its own."""
        network = f"/proc/{self.host.docker.inspect_container(self.name)['State']['Pid']}/ns/net"
        if network not in self._models:
            command = ["nsenter", f"--net={network}", sys.executable, "-m", "tests.lab.model", str(model_port())]
            self._models[network] = spawn(command, self.host.home / "model.log", cwd=CHECKOUT)
        return network

    def _within(self, function, *arguments, **options):
        """Call it in a thread that has entered the gateway's network."""
        with open(self._network()) as network, ThreadPoolExecutor(1) as pool:
            pool.submit(os.setns, network).result()
            return pool.submit(function, *arguments, **options).result()

    def ready(self):
        return self._within(super().ready)

    def turn(self, *arguments, **manner):
        return self._within(super().turn, *arguments, **manner)
