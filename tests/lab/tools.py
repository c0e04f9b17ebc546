"""Installs what the lab runs: system packages, Node, Pythons, OpenClaw releases and root filesystems."""

import fcntl
import importlib.metadata
import json
import os
import shutil
import subprocess
import sys
import sysconfig
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

CACHE = Path(os.environ.get("OPENCLAW_LAB_CACHE", "/var/cache/openclaw-sandbox-lab"))  # The lab's users must reach it.

LATEST, STABLE, NO_RELOAD, OLDEST = "2026.9.6", "2026.7.35", "2026.6.35", "2026.2.26"
RELEASES = (LATEST, STABLE, OLDEST)

# The default controller and host have the development environment's versions, so an upgrade there renews the entry.
LATEST_PACKAGES = [f"{name}=={importlib.metadata.version(name)}" for name in ("ansible-core", "docker")]
LATEST_PYTHON = CACHE / "-".join(("python", sysconfig.get_python_version(), *LATEST_PACKAGES)).replace("==", "-")
FAIL_ON_DEPRECATION = r"""
import warnings

warnings.filterwarnings("error", category=DeprecationWarning, module=r"ansible_collections\.openclaw_ops\.")
"""

APT = threading.Lock()
PACKAGES = """
    acl busybox-static catatonit chromium docker.io fuse-overlayfs git iproute2 libatomic1 mmdebstrap
    openssh-client openssh-server podman procps python3-apt python3-docker rootlesskit runc slirp4netns sudo
    systemd-container time uidmap
""".split()  # noqa: SIM905


def run(*command, **options):
    done = subprocess.run(command, text=True, capture_output=True, stdin=subprocess.DEVNULL, **options)
    if done.returncode:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


def system_packages():
    if not shutil.which("apt-get"):
        sys.exit("The lab needs Debian or a derivative. Run it in a Debian 12 virtual machine.")
    listing = run("dpkg-query", "-W", "-f", "${Package} ${db:Status-Status}\n").splitlines()
    if missing := [name for name in PACKAGES if f"{name} installed" not in listing]:
        print("lab: installing", *missing, flush=True)
        run("apt-get", "update")
        environment = {**os.environ, "DEBIAN_FRONTEND": "noninteractive"}
        run("apt-get", "install", "-y", "--no-install-recommends", *missing, env=environment)


def cached(name, make):
    """Make a cache entry once. An interrupted download leaves no stamp, so it starts over."""
    folder = CACHE / name
    CACHE.mkdir(parents=True, exist_ok=True)
    with open(CACHE / f"{name}.stamp", "a+") as stamp:
        fcntl.flock(stamp, fcntl.LOCK_EX)
        if not (os.fstat(stamp.fileno()).st_size and folder.exists()):
            print(f"lab: fetching {name}\n", end="", flush=True)
            shutil.rmtree(folder, ignore_errors=True)
            make(folder)
            stamp.write("done\n")
    return folder


def conda(folder, need, *packages):
    if not shutil.which("micromamba"):
        sys.exit(f"The lab needs {need}. Install micromamba, and the lab will take it from conda-forge.")
    run("micromamba", "create", "-y", "-p", folder, "-c", "conda-forge", *packages)


def node():
    def make(folder):
        found = shutil.which("node")
        version = tuple(map(int, run(found, "--version").strip("v\n").split("."))) if found else ()
        if version >= (26, 1):
            (folder / "bin").mkdir(parents=True)
            shutil.copy(found, folder / "bin")
        else:
            conda(folder, "Node 26.1 or later on PATH", "nodejs=26")

    return cached("node", make)


def openclaw(release):
    def make(folder):
        manifest, options = {"private": True, "dependencies": {"openclaw": release}}, []
        if release == OLDEST:  # It misses one dependency, and names another by a git URL.
            manifest["dependencies"]["strip-ansi"] = "*"
            manifest["overrides"] = {"libsignal": "6.0.0"}
            options = ["--omit=peer"]
        folder.mkdir()
        (folder / "package.json").write_text(json.dumps(manifest))
        environment = {**os.environ, "PATH": f"{node()}/bin:{os.environ['PATH']}"}
        run("npm", "install", "--ignore-scripts", "--no-audit", "--no-fund", *options, cwd=folder, env=environment)
        # The first start finishes the install, which the lab's ordinary users may not do.
        run(folder / "node_modules/.bin/openclaw", "--version", env={"PATH": environment["PATH"], "HOME": folder})

    return cached(f"openclaw-{release}", make)


def debian(name, *options):
    """A stand-in for a Debian image, so that the lab needs no image registry."""

    def make(folder):
        folder.mkdir()
        run("mmdebstrap", "--variant=minbase", *options, "bookworm", folder / "root.tar")

    return cached(name, make)


def stock_machine():
    """Debian 13 as a server is delivered. Its engines are downloaded and not installed, so that a role can do that."""

    def make(folder):
        system = "systemd,systemd-sysv,dbus,dbus-user-session,libpam-systemd,openssh-server,sudo,python3,python3-apt"
        engines = "docker.io docker-cli docker-compose podman crun catatonit uidmap python3-docker"
        run(
            *("mmdebstrap", "--variant=minbase", f"--include={system},acl,libatomic1,procps"),
            *("--skip=cleanup/apt/lists", "--skip=cleanup/apt/cache"),
            f'--customize-hook=chroot "$1" apt-get install -y --download-only --install-recommends {engines}',
            *("trixie", folder),
        )

    return cached("stock-machine", make)


def compose():
    """Debian 12 has only the old Compose, so this is Debian 13's."""

    def make(folder):
        run("dpkg-deb", "--extract", next(stock_machine().glob("var/cache/apt/archives/docker-compose_*")), folder)

    return cached("compose", make) / "usr/libexec/docker/cli-plugins/docker-compose"


def offline_base():
    """A base image on which our recipe builds without a network: it has the packages, and no sources."""
    packages = "--include=ca-certificates,curl,git,jq,python3,ripgrep"
    return debian("debian-offline", packages, '--customize-hook=: > "$1/etc/apt/sources.list"')


def python(name, version, *requirements):
    def make(folder):
        conda(folder, f"Python {version}", f"python={version}", "pip")
        run(folder / "bin/python", "-m", "pip", "install", *requirements)
        (folder / f"lib/python{version}/site-packages/sitecustomize.py").write_text(FAIL_ON_DEPRECATION)

    return cached(name, make)


def unpacked(name, package):
    """Not installed: these packages would start a server that listens on every address."""

    def make(folder):
        folder.mkdir()
        with APT:
            run("apt-get", "update")
            run("apt-get", "download", package, cwd=folder)
        run("dpkg-deb", "--extract", next(folder.glob("*.deb")), folder)

    return cached(name, make)


def peer_collections():
    """PyPI's `ansible` package carries community.docker, against which the benchmark measures."""
    return cached(
        "peer", lambda to: run(sys.executable, "-m", "pip", "install", "--no-deps", "--no-compile", "-t", to, "ansible")
    )


def install(*, everything, releases=(), peers=False):
    """Fetch what the demo needs and, with `everything`, what the tests need too."""
    system_packages()
    jobs = [(node,), (openclaw, LATEST), (debian, "debian"), (debian, "debian-python", "--include=python3")]
    jobs += [(python, LATEST_PYTHON.name, sysconfig.get_python_version(), *LATEST_PACKAGES)]
    jobs += [(openclaw, release) for release in releases]
    jobs += [(peer_collections,)] * peers
    if everything:
        jobs += [
            (compose,),
            (offline_base,),
            (unpacked, "registry", "docker-registry"),
            (unpacked, "prometheus", "prometheus"),
        ]
        jobs.append((cached, "actionlint", lambda folder: conda(folder, "actionlint", "actionlint")))
        jobs += [(openclaw, release) for release in (STABLE, NO_RELOAD, OLDEST)]
        jobs += [
            (python, "python-oldest", "3.9", "docker"),
            (python, "ansible-oldest", "3.11", "ansible-core==2.19.*"),
        ]
    with ThreadPoolExecutor(3) as pool:
        for job in [pool.submit(*job) for job in jobs]:
            job.result()
