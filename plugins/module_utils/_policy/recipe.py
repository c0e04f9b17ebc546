"""The image that we build, and when an image is due."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass

from .._errors import SandboxError
from .._facts.containers import Image, ImageFacts
from .._openclaw.names import sha256
from .._openclaw.releases import BOOKWORM_IMAGE, TRIXIE_IMAGE
from .._openclaw.words import Word

RECIPE_LABEL = "openclaw_ops.sandbox.recipe"
_PACKAGES = ("bash", "ca-certificates", "curl", "git", "jq", "python3", "ripgrep")  # File tools need python3.
_REFERENCE = re.compile(r"[A-Za-z0-9][A-Za-z0-9._:/@-]*")
_PACKAGE = re.compile(r"[A-Za-z0-9][A-Za-z0-9.+_:=~-]*")
# Nobody publishes these, so whatever a registry has under such a name is a stranger's.
_LOCAL_ONLY = re.compile(
    r"(?:localhost/|(?:docker\.io/)?(?:library/)?)openclaw-(sandbox(?:-common|-browser)?)(?:[:@].*)?"
)
_ADD_USER = (
    "grep -q '^[^:]*:[^:]*:1000:' /etc/group || echo sandbox:x:1000: >> /etc/group;"
    " grep -q '^[^:]*:[^:]*:1000:' /etc/passwd || { echo sandbox:x:1000:1000::/home/sandbox:/bin/bash >> /etc/passwd"
    " && mkdir -p /home/sandbox && chown 1000:1000 /home/sandbox; }"
)
_INSTALL = (
    "if command -v apt-get >/dev/null; then"
    ' apt-get update && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends "$@"'
    " && rm -rf /var/lib/apt/lists/*;"
    ' elif command -v apk >/dev/null; then apk add --no-cache "$@";'
    ' else dnf install -y "$@" && dnf clean all; fi'
)


class ImageSource(Word):
    BUILD = "build"
    PULL = "pull"
    LOAD = "load"


@dataclass(frozen=True)
class ImageRequest:
    """How the operator wants an image to be got."""

    name: str
    source: str | None = None
    base: str | None = None
    packages: Sequence[str] | None = None
    path: str | None = None
    force: bool = False


@dataclass(frozen=True)
class Recipe:
    name: str
    source: ImageSource
    base: str
    packages: tuple[str, ...]
    path: str
    force: bool

    @classmethod
    def of(cls, request: ImageRequest, default_image: str = BOOKWORM_IMAGE) -> Recipe:
        """`default_image` is the installed release's. Each default name after the first stands for Debian 13."""
        name = request.name
        is_newer_default = name in {TRIXIE_IMAGE, default_image} - {BOOKWORM_IMAGE}
        base = request.base or ("debian:trixie-slim" if is_newer_default else "debian:bookworm-slim")
        extra = [word for entry in request.packages or () for word in entry.split()]
        customised = bool(request.base or extra)
        if request.source:
            source = ImageSource(request.source)
        elif request.path:
            source = ImageSource.LOAD
        elif customised or is_newer_default or name == BOOKWORM_IMAGE:
            source = ImageSource.BUILD
        else:
            source = ImageSource.PULL
        wrong = [word for word in (name, base) if not _REFERENCE.fullmatch(word)]
        wrong += [word for word in extra if not _PACKAGE.fullmatch(word)]
        if wrong:
            raise SandboxError(
                f"{wrong[0]!r} is not the name of an image or a package. Correct openclaw_sandbox_images."
            )
        if (source is ImageSource.LOAD) != bool(request.path) or (customised and source is not ImageSource.BUILD):
            raise SandboxError(f"For {name}, give base and packages only with source build, and path with source load.")
        return cls(name, source, base, tuple(sorted({*_PACKAGES, *extra})), request.path or "", request.force)

    @property
    def _steps(self) -> str:
        return (
            f"FROM {self.base}\n"
            "USER root\n"
            f"RUN {json.dumps(['/bin/sh', '-c', _INSTALL, 'install', *self.packages])}\n"
            f"RUN {_ADD_USER}\n"
            "USER 1000:1000\n"
            'CMD ["sleep", "infinity"]\n'
        )

    @property
    def _stamp(self) -> str:
        return f"{self.name} {sha256(self._steps)}"  # With the name, since images built on ours inherit the label.

    @property
    def dockerfile(self) -> str:
        return f'{self._steps}LABEL {RECIPE_LABEL}="{self._stamp}"\n'

    def made(self, image: Image) -> bool:
        return image.labels.get(RECIPE_LABEL, "").startswith(f"{self.name} ")

    def is_due(self, facts: ImageFacts) -> bool:
        """Someone else's image is replaced only on request, or by the archive that is named for it."""
        image = facts.present
        if image is None or self.force:
            return True
        if self.source is ImageSource.LOAD:
            return facts.in_archive is not None and image.id not in facts.in_archive
        return self.source is ImageSource.BUILD and self.made(image) and image.labels[RECIPE_LABEL] != self._stamp

    @property
    def refreshes_base(self) -> bool:
        return self.force and not _LOCAL_ONLY.fullmatch(self.base)

    def obstacle(self, facts: ImageFacts) -> str | None:
        """Why an image that is due cannot be got."""
        if self.source is ImageSource.LOAD:
            return None if facts.in_archive is not None else f"There is no archive at {self.path}. Put it on the host."
        if self.source is ImageSource.BUILD and facts.has_base:
            return None
        pulled = self.base if self.source is ImageSource.BUILD else self.name
        local = _LOCAL_ONLY.fullmatch(pulled)
        if not local:
            return None
        return (
            f"{pulled} exists only as a local build, so it is never pulled. Build it on this host with "
            f"scripts/{local[1]}-setup.sh of OpenClaw's source. Or build it elsewhere, bring it with `docker save`, "
            "and give that file as its path in openclaw_sandbox_images."
        )
