"""Makes a module's imports cheap. They are most of what an unchanged host costs, since Ansible sends only source.

Importing this file has these effects, so `_ansible` imports it before anything else of ours.
"""

from __future__ import annotations

import atexit
import gc
import os
import sys
import zipimport


class _PayloadImporter(zipimport.zipimporter):
    """Python's own compiles each file twice, the first time only to learn its name."""

    def get_filename(self, fullname: str) -> str:
        stem = os.path.join(self.archive, self.prefix, fullname.rpartition(".")[2])
        return f"{stem}/__init__.py" if self.is_package(fullname) else f"{stem}.py"


def _import_payload_once() -> None:
    here = os.path.dirname(__file__)

    def importer_for(path: str) -> _PayloadImporter:
        if not path.startswith(here):
            raise ImportError(path)
        return _PayloadImporter(path)

    sys.path_hooks.insert(0, importer_for)


def _use_pythons_own_distutils() -> None:
    """The docker package before 6 imports it, and setuptools would put all of itself in its place."""
    if sys.version_info < (3, 12):
        sys.meta_path[:] = [finder for finder in sys.meta_path if type(finder).__module__ != "_distutils_hack"]


if isinstance(__spec__.loader, zipimport.zipimporter):  # As a module on a host, and not on the controller or in a test.
    _import_payload_once()
    _use_pythons_own_distutils()
    gc.set_threshold(100_000)  # Imports make many objects, and no garbage.
    atexit.register(gc.freeze)  # Nor need the exit search them for any.
