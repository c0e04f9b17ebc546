"""Tells which image an archive holds, without loading it."""

from __future__ import annotations

import json
import os
import posixpath
import re
import tarfile
import zlib
from typing import Any

from ..._openclaw.values import get, items
from .. import files

_MAX_MANIFEST = files.MIB
_DIGEST = re.compile(r"[0-9a-f]{64}")


def image_ids(path: str, name: str) -> frozenset[str] | None:
    """The ids that the image may have once it is loaded. None if there is no such file.

    An engine names an image by the digest of its config or, with containerd's store, by that of its manifest.
    """
    if not os.path.exists(path):
        return None
    try:
        with files.wrap_os_errors(f"read {path}"), tarfile.open(path) as archive:
            listed_images, index = _json(archive, "manifest.json"), _json(archive, "index.json")
            entries = [entry for _index, entry in items(listed_images)]
            named = [entry for entry in entries if _has_name(entry, name)]
            digests = [get(entry, "Config") for entry in named or entries]
            for _index, manifest in items(get(index, "manifests")):
                digests.append(get(manifest, "digest"))
                if not entries:
                    blob = "blobs/" + str(get(manifest, "digest")).replace(":", "/")
                    digests.append(get(_json(archive, blob), "config", "digest"))
    except (tarfile.TarError, EOFError, ValueError, zlib.error):
        return frozenset()  # The engine may know a compression that we do not, or else will say what is wrong.
    return frozenset(f"sha256:{found[0]}" for digest in digests if (found := _DIGEST.search(str(digest))))


def _json(archive: tarfile.TarFile, name: str) -> Any:
    members = [member for member in archive.getmembers() if posixpath.normpath(member.name) == name]
    content = archive.extractfile(members[-1]) if members and members[-1].isfile() else None
    return json.loads(content.read(_MAX_MANIFEST)) if content else None


def _has_name(entry: Any, name: str) -> bool:
    tags = (f"/{tag}" for _index, tag in items(get(entry, "RepoTags")))
    return any(tag.endswith((f"/{name}", f"/{name}:latest")) for tag in tags)
