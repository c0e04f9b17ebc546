"""A lab host: an ordinary user with a home, an installed OpenClaw and a config."""

import fcntl
import json
import os
import pwd
import secrets
import subprocess
import sys
from functools import cache, cached_property

import json5

from . import caches, engines
from .gateway import TOKEN, WHERE, Gateway, order
from .model import get_request_log
from .modules import run_module, start_module
from .places import CHECKOUT, COLLECTION, LAB
from .processes import free_port, listening, spawn, wait_for
from .tools import CACHE, LATEST, OLDEST, run

PROBE = COLLECTION / "tests/lab/probe.mjs"


@cache
def model_port():
    port = free_port()
    spawn([sys.executable, "-m", "tests.lab.model", str(port)], LAB / "model.log", cwd=CHECKOUT)
    wait_for(lambda: listening(port), "the scripted model")
    return port


def add_user(name, home, *options):
    home.parent.mkdir(exist_ok=True)
    with open(LAB / "users.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        run("useradd", "--create-home", "--home-dir", home, "--password", "*", *options, name)


def merged(base, extra):
    both = {
        key: merged(base[key], value)
        for key, value in extra.items()
        if isinstance(base.get(key), dict) and isinstance(value, dict)
    }
    return {**base, **extra, **both}


class Host:
    def __init__(self, release=LATEST, *, name=None, docker_group=True, home=None):
        self.name = name or f"u{secrets.token_hex(3)}"  # OpenClaw cuts long prefixes to seven characters.
        self.home = LAB / "home" / (home or self.name)
        self.state = self.home / ".openclaw"
        self.environment = dict(caches.NODE_ENVIRONMENT)
        self.port = free_port()
        self.gateway = Gateway(self)
        add_user(self.name, self.home, *["-G", "docker"] * docker_group)
        self.uid, self.gid = pwd.getpwnam(self.name)[2:4]
        caches.share_node_cache(self.uid)
        self.run("mkdir", "-p", self.home / ".local/bin", self.state)
        self.install(release)

    @property
    def config_path(self):
        return self.state / "openclaw.json"

    @property
    def env(self):
        path = f"{self.home}/.local/bin:/usr/bin:/bin"
        return {"HOME": str(self.home), "USER": self.name, "PATH": path, "LANG": "C.UTF-8", **self.environment}

    @property
    def as_user(self):
        groups = os.getgrouplist(self.name, self.gid)
        return {"user": self.uid, "group": self.gid, "extra_groups": groups, "env": self.env, "cwd": self.home}

    @cached_property
    def docker(self):
        return engines.client()

    def install(self, release, directory=None):
        """`directory` holds a modified copy of the release."""
        self.release = release
        self.package = (directory or CACHE / f"openclaw-{release}") / "node_modules/openclaw"
        self.run("ln", "-sf", self.package / "openclaw.mjs", self.home / ".local/bin/openclaw")
        self.run("ln", "-sf", CACHE / "node/bin/node", self.home / ".local/bin/node")

    def run(self, *command, check=True, **options):
        options = {**self.as_user, "input": "", "timeout": 600, **options}
        done = subprocess.run([str(part) for part in command], text=True, capture_output=True, **options)
        assert not (check and done.returncode), f"{command} failed:\n{done.stdout}{done.stderr}"
        return done

    def write(self, path, content):
        path = self.state / path
        self.run("mkdir", "-p", path.parent)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        os.chown(path, self.uid, self.gid)
        return path

    def configure(self, sandbox=None, **sections):
        self.write_config(self.build_config(sandbox, **sections))
        return self

    def reconfigure(self, sandbox=None, **sections):
        """Configure a host whose gateway runs, and wait until it has applied the config."""
        config = self.build_config(sandbox, **sections)
        if config != self.config():
            with self.gateway.expect_reload():
                self.write_config(config)
        return self

    def write_config(self, config):
        self.write(self.config_path, json.dumps(config, indent=2) + "\n").chmod(0o600)

    def build_config(self, sandbox=None, **sections):
        """Return a config with which real turns run offline. The prefix keeps hosts apart on the shared engine."""
        provider = {"baseUrl": f"http://127.0.0.1:{model_port()}/v1", "apiKey": self.name, "api": "openai-completions"}
        sandbox = merged({"docker": {"containerPrefix": f"{self.name}-"}}, sandbox or {})
        base = {
            "gateway": {
                "mode": "local",
                "bind": "loopback",
                "port": self.port,
                "auth": {"mode": "token", "token": TOKEN},
                "http": {"endpoints": {"chatCompletions": {"enabled": True}}},
            },
            "update": {"checkOnStart": False},
            "discovery": {"mdns": {"mode": "off"}},
            "logging": {"file": str(self.home / "openclaw.log")},
            "models": {"providers": {"lab": {**provider, "models": [{"id": "script", "name": "script"}]}}},
            "agents": {"defaults": {"model": {"primary": "lab/script"}, "sandbox": sandbox}},
        }
        if self.release == OLDEST:  # It compiles its plugins from TypeScript, which takes a minute.
            base["plugins"] = {"enabled": False}
        return merged(base, sections)

    def config(self):
        return json5.loads(self.config_path.read_text())

    def openclaw(self, *arguments, **options):
        return self.run("openclaw", *arguments, **options)

    def openclaw_json(self, *arguments):
        output = "\n" + self.openclaw(*arguments, "--json").stdout
        return json.JSONDecoder().raw_decode(output, output.index("\n{") + 1)[0]

    def local_turn(self, command=WHERE):
        """Run one real turn of the main session, with no gateway and no plugins, and return the reply."""
        if self.release == OLDEST:
            return self.openclaw("agent", "--local", "--agent", "main", "--message", order(command)).stdout
        [answer] = self.probe([{"turn": order(command), "sessionKey": "agent:main:main"}])
        return answer["reply"]

    def read_model_requests(self):
        """Return the messages and tool names of each request that this host has sent to the model, as JSON text."""
        log = get_request_log(self.name)
        return log.read_text().splitlines() if log.exists() else []

    def read_offered_tools(self):
        """Return the names of the tools in this host's last request to the model."""
        return set(json.loads(self.read_model_requests()[-1])["tools"])

    def probe(self, requests):
        command = ["node", PROBE, self.package, caches.PROBE_INDEX]
        output = self.run(*command, input=json.dumps(requests)).stdout
        return json.loads(output.rpartition("\nANSWERS ")[2].split("\n")[0])

    def create(self, *sessions):
        """Have OpenClaw's own creation path make these sessions' sandboxes, and return their names."""
        config = self.config()
        answers = self.probe([{"create": key, "agent": key.split(":")[1], "config": config} for key in sessions])
        assert not (errors := {answer["error"] for answer in answers if "error" in answer}), errors
        return [answer["container"] for answer in answers]

    def module_process(self, name, /, **arguments):
        return start_module(self, name, **arguments)

    def module(self, name, /, *, fails=False, **arguments):
        output, errors = run_module(self, name, **arguments)
        assert output.strip(), errors
        result = json.loads(output)
        assert bool(result.get("failed")) == fails, json.dumps(result, indent=1)
        return result

    def containers(self):
        listing = self.docker.containers(all=True, filters={"name": f"^/?{self.name}"})
        return {container["Names"][0].lstrip("/"): container for container in listing}

    def remove_containers(self, *names):
        """Those named, or else all."""
        engines.remove(self.docker, *names or self.containers())

    def close(self):
        self.gateway.stop()
        self.remove_containers()
