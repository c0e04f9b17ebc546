"""Runs a module as Ansible would, without the seconds that Ansible takes to start."""

import json
import secrets
import subprocess
import threading
from functools import cache
from pathlib import Path

from .places import COLLECTION, LAB, MODULE_PATH
from .tools import LATEST_PYTHON

PYTHON, SYSTEM_PYTHON = str(LATEST_PYTHON / "bin/python"), "/usr/bin/python3"
_IMPORT_ENVIRONMENT = {"PYTHONPATH": str(MODULE_PATH), "PYTHONDONTWRITEBYTECODE": "1"}
_SERVER_LOCK = threading.Lock()


def _write_arguments(host, *, check_mode=False, **arguments):
    path = host.home / f"arguments-{secrets.token_hex(4)}.json"
    internal = {"_ansible_check_mode": check_mode, "_ansible_diff": True}
    path.write_text(json.dumps({"ANSIBLE_MODULE_ARGS": arguments | internal}, default=str))
    return path


def start_module(host, name, /, *, python=PYTHON, root=False, prefix=(), **arguments):
    """Start a module in a new interpreter, and return its process."""
    options = {"env": {"HOME": "/nonexistent", "PATH": "/usr/bin:/bin"}, "cwd": "/"} if root else host.as_user
    options["env"] = _IMPORT_ENVIRONMENT | options["env"]
    module = f"ansible_collections.openclaw_ops.sandbox.plugins.modules.sandbox_{name}"
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([*prefix, python, "-m", module, _write_arguments(host, **arguments)], **pipes, **options)


@cache
def _start_server():
    command = [PYTHON, "-P", COLLECTION / "tests/lab/module_server.py"]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=_IMPORT_ENVIRONMENT)


def run_module(host, name, /, **arguments):
    """Return a module's stdout and stderr. It gets a new interpreter only if an option of `start_module` is given."""
    if arguments.keys() & {"python", "root", "prefix"}:
        return start_module(host, name, **arguments).communicate(timeout=600)
    output_path = LAB / f"module-{secrets.token_hex(4)}"
    paths = {"arguments_path": _write_arguments(host, **arguments), "output_path": output_path}
    with _SERVER_LOCK:
        server = _start_server()
        print(
            json.dumps({"module": f"sandbox_{name}", **paths, **host.as_user}, default=str),
            file=server.stdin,
            flush=True,
        )
        server.stdout.readline()
    return [Path(f"{output_path}.{suffix}").read_text() for suffix in ("out", "err")]
