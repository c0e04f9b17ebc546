"""Where things are inside the lab. Every user of the lab can read these."""

from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
LAB = Path("/lab")
MODULE_PATH = LAB / "python"
COLLECTION = MODULE_PATH / "ansible_collections/openclaw_ops/sandbox"
