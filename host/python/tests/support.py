"""The command, and problems that several tests share."""

import os
import re
import subprocess
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[3]
BINARY = ROOT / os.environ.get("CARGO_TARGET_DIR", "target") / "release" / "hcpinn"

ROD = {"equation": "u_xx = -2", "domain": {"x": [0, 1]}, "conditions": {"boundary": "u = 0"}}
ENDLESS = {"training.stages": [{"optimizer": "adam", "steps": 5_000_000, "rate": 1e-5}]}


def example(name):
    return ROOT / "examples" / f"{name}.toml"


def command(*arguments, exits=0):
    finished = subprocess.run([BINARY, *map(str, arguments)], capture_output=True, text=True)
    assert finished.returncode == exits, finished.stderr
    return finished


def evaluated(*arguments):
    """The columns that `hcpinn eval` prints, in their order."""
    rows = command("eval", *arguments).stdout.splitlines()[1:]
    return np.array([[float(cell) for cell in row.split(",")] for row in rows]).T


def programs(page):
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    return re.findall(r"```python\n(.*?)```", text, re.DOTALL)
