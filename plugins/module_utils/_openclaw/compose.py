"""Lines for the Compose file of a gateway that runs in a container."""

from __future__ import annotations

import json
from collections.abc import Sequence


def compose_lines(service: str, **sections: Sequence[str]) -> str:
    lines = ["services:", f"  {service}:"]
    for name, entries in sections.items():
        lines += [f"    {name}:", *(f"      - {json.dumps(entry)}" for entry in entries)]
    return "\n".join(lines)
