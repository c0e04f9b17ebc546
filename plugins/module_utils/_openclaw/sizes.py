"""Sizes as people read them."""

from __future__ import annotations

import re

from .._errors import SandboxError

_UNITS = ("B", "KiB", "MiB", "GiB", "TiB", "PiB")
_SIZE = re.compile(r"(\d{1,18}(?:\.\d{1,9})?) ?(?:([KMGTP])i?)?B?", re.IGNORECASE)


def size_text(size: int) -> str:
    power = min(max(size.bit_length() - 1, 0) // 10, len(_UNITS) - 1)
    return f"{size / 1024**power:.1f}".removesuffix(".0") + f" {_UNITS[power]}"


def parse_size(text: str) -> int:
    """K, KB and KiB all mean 1,024 bytes, as in Ansible. A small bare number has more likely lost its unit."""
    found = _SIZE.fullmatch(text.strip())
    size = int(float(found[1]) * 1024 ** " KMGTP".index((found[2] or " ").upper())) if found else 0
    if size < 1024:
        raise SandboxError(
            f"max_size (openclaw_prune_max_size) is {text[:40]!r}. Give a size with its unit, such as 20G."
        )
    return size
