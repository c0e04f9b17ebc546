"""Prints one of the JavaScript programs that the modules carry as strings, for a linter: `print_script.py NAME`."""

import runpy
import sys
from pathlib import Path

DIRECTORY = Path(__file__).resolve().parents[1] / "plugins/module_utils/_host/gateway"

print(runpy.run_path(str(DIRECTORY / f"{sys.argv[1]}_script.py"))["SCRIPT"])
