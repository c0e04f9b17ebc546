"""The lab's container images, which it makes without a registry."""

import hashlib
import io
import json
import platform
import tarfile
from functools import cache

from .tools import CACHE, run

IMAGE, BASE = "openclaw-sandbox:bookworm-slim", "debian:bookworm-slim"
OFFLINE_BASE = "lab-offline:latest"
BUSYBOX = "lab-busybox:latest"
TINY = "lab-tiny:latest"  # BusyBox, with a `python3` and an `apk` that do nothing, for tests that only move images.
_TINY_FILES = (
    ("bin/python3", b"#!/bin/sh\n"),
    ("bin/apk", b"#!/bin/sh\n"),
    ("etc/passwd", b"root:x:0:0::/:/bin/sh\n"),
    ("etc/group", b"root:x:0:\n"),
)
_DEBIAN_ROOTS = {BASE: "debian", IMAGE: "debian-python", OFFLINE_BASE: "debian-offline"}


def compute_digest(content):
    return f"sha256:{hashlib.sha256(content).hexdigest()}"


def _add_file(tar, name, content):
    member = tarfile.TarInfo(name)
    member.size, member.mode = len(content), 0o755
    tar.addfile(member, io.BytesIO(content))


@cache
def _build_busybox_root(extra_files):
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w") as tar:
        for directory in (".", "bin", "etc"):
            tar.add("/usr", directory, recursive=False)
        tar.add("/bin/busybox", "bin/busybox")
        for applet in sorted(set(run("/bin/busybox", "--list").split()) - {"busybox"}):
            link = tarfile.TarInfo(f"bin/{applet}")
            link.type, link.linkname = tarfile.SYMTYPE, "busybox"
            tar.addfile(link)
        for name, content in extra_files:
            _add_file(tar, name, content)
    return archive.getvalue()


def read_root_filesystem(name):
    """Return the files of the image `name`, as a tar archive."""
    if name in _DEBIAN_ROOTS:
        return (CACHE / _DEBIAN_ROOTS[name] / "root.tar").read_bytes()
    return _build_busybox_root(_TINY_FILES if name == TINY else ())


def build_image_config(layer, labels=None):
    architecture = {"x86_64": "amd64", "aarch64": "arm64"}[platform.machine()]
    root = {"type": "layers", "diff_ids": [compute_digest(layer)]}
    return json.dumps(
        {"architecture": architecture, "os": "linux", "config": {"Labels": labels}, "rootfs": root}
    ).encode()


def write_image_archive(path, name=IMAGE, source=TINY, labels=None):
    """Write what `docker save` would for an image `name` with the files of `source`. Return the image's id."""
    layer = read_root_filesystem(source)
    config = build_image_config(layer, labels)
    config_name = f"{hashlib.sha256(config).hexdigest()}.json"
    manifest = json.dumps([{"Config": config_name, "RepoTags": [name], "Layers": ["layer.tar"]}]).encode()
    with tarfile.open(path, "w") as tar:
        for member in (("manifest.json", manifest), (config_name, config), ("layer.tar", layer)):
            _add_file(tar, *member)
    return compute_digest(config)
