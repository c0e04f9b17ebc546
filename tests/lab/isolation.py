"""The lab's first process: it builds a private root, starts the engine and hands over to the command."""

import os
import subprocess
import sys
from pathlib import Path

import ansible

from . import caches, engines
from .places import CHECKOUT, COLLECTION, LAB, MODULE_PATH
from .processes import OFFLINE
from .tools import CACHE, run

OVERLAID = ("etc", "usr", "var")
CODE_CACHES = ("jiti", "node-compile-cache")  # Their first user would keep these to itself, and slow all others down.
PRIVATE = ("dev", "lab", "proc", "run", "tmp")


def bind(source, target):
    target.mkdir(parents=True, exist_ok=True)
    run("mount", "--rbind", source, target)


def copy_devices(folder):
    """A /dev of our own, so that tests can listen on /dev/log without touching the machine's."""
    run("mount", "-t", "tmpfs", "-o", "mode=755", "lab", folder)
    run("cp", "--archive", "--one-file-system", "/dev/.", folder)
    (folder / "log").unlink(missing_ok=True)
    run("mount", "-t", "devpts", "-o", "newinstance,ptmxmode=666", "lab", folder / "pts")
    run("mount", "-t", "tmpfs", "lab", folder / "shm")
    (folder / "ptmx").unlink()
    (folder / "ptmx").symlink_to("pts/ptmx")


def build_root(scratch):
    """Carry over the machine's top-level folders alone: OpenClaw reads a file /.dockerenv as a container."""
    root, layers = scratch / "root", scratch / "layers"
    for folder in (root, layers):
        folder.mkdir()
        run("mount", "-t", "tmpfs", "-o", "mode=755", "lab", folder)
    for entry in Path("/").iterdir():
        if entry.is_symlink():
            (root / entry.name).symlink_to(entry.readlink())
        elif entry.is_dir() and entry.name not in OVERLAID + PRIVATE:
            bind(entry, root / entry.name)
    for name in OVERLAID:
        upper, work = layers / name, layers / f"{name}.work"
        for folder in (upper, work, root / name):
            folder.mkdir()
        run("mount", "-t", "overlay", "-o", f"lowerdir=/{name},upperdir={upper},workdir={work}", "lab", root / name)
    for name in PRIVATE:
        (scratch / name).mkdir()
        bind(scratch / name, root / name)
    (root / "tmp").chmod(0o1777)
    for name in CODE_CACHES:
        (root / "tmp" / name).mkdir()
        run("setfacl", "--modify", "o::rwx,d:u::rwx,d:g::rwx,d:o::rwx", root / "tmp" / name)
    copy_devices(root / "dev")
    run("mount", "-t", "proc", "proc", root / "proc")
    for name in ("resolv.conf", "hosts"):  # These are often links into /run, or mounts of their own.
        (root / "etc" / name).unlink(missing_ok=True)
        (root / "etc" / name).write_text(Path("/etc", name).read_text())
    shared = [(path, path) for path in (CHECKOUT, CACHE, Path(sys.prefix))]
    shared += [(CHECKOUT, COLLECTION), (Path(ansible.__file__).parent, MODULE_PATH / "ansible")]
    for source, target in shared:
        bind(source, root / target.relative_to("/"))
    return root


def main(scratch, *command):
    root = build_root(Path(scratch))
    (root / "machine").mkdir()
    run("pivot_root", root, root / "machine")
    os.chdir(CHECKOUT)
    run("umount", "--lazy", "/machine")
    for name in ("DOCKER_HOST", "DOCKER_CONTEXT", "TMPDIR", *[n for n in os.environ if n.startswith("OPENCLAW_")]):
        os.environ.pop(name, None)
    os.environ.update(
        LAB_NAME=Path(scratch).name,
        ANSIBLE_HOME=str(LAB / "ansible"),
        PATH=f"{Path(sys.executable).parent}:/usr/sbin:/usr/bin:/sbin:/bin",
        LC_ALL="C.UTF-8",
        ANSIBLE_PIPELINING="true",
        PYTHONWARNINGS=r"error::DeprecationWarning:/ansible_collections\.openclaw_ops\..*/",
    )
    caches.create_caches()
    engines.start_shared()
    subprocess.call(["mount", "--make-rshared", "/"])  # Rootless Podman wants it; peers exist only in the lab.
    # The command gets a network with loopback alone. Process 1 keeps the machine's, for image builds.
    os.execvp("catatonit", ["catatonit", "--", *OFFLINE, *command])


if __name__ == "__main__":
    main(*sys.argv[1:])
