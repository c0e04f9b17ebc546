"""Runs modules in forks of one process that has done their imports, which are most of a short run.

Each line of its input is a request. It answers each with an empty line, once the fork has exited.
"""

import importlib
import json
import os
import pkgutil
import sys

import docker  # noqa: F401
from ansible_collections.openclaw_ops.sandbox.plugins import modules


def run_module(main, *, arguments_path, output_path, user, group, extra_groups, env, cwd):
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    for descriptor, suffix in ((1, "out"), (2, "err")):
        os.dup2(os.open(f"{output_path}.{suffix}", os.O_WRONLY | os.O_CREAT), descriptor)
    os.setgroups(extra_groups)
    os.setgid(group)
    os.setuid(user)
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    sys.argv[1:] = [arguments_path]
    main()


def serve():
    names = [module.name for module in pkgutil.iter_modules(modules.__path__)]
    imported = {name: importlib.import_module(f"{modules.__name__}.{name}") for name in names}
    for request in map(json.loads, sys.stdin):
        if not os.fork():
            return run_module(imported[request.pop("module")].main, **request)
        os.wait()
        print(flush=True)
    return None


if __name__ == "__main__":
    serve()
