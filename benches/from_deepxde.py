#!/usr/bin/env python3
"""Run each program in docs/from-deepxde.md, and print its answer and its CPU time.

The imports are not timed. Needs: pip install ./host/python deepxde torch
"""

import contextlib
import os
import re
import sys
import time
from pathlib import Path
from typing import Any

os.environ["DDE_BACKEND"] = "pytorch"
import deepxde as dde  # noqa: E402
import torch  # noqa: E402

ANSWERS = ["centre", "slope", "diffusivity", "standard_error"]


def main() -> None:
    os.chdir(Path(__file__).parent.parent)
    # On networks so small, a second thread only adds to the time.
    torch.set_num_threads(1)
    page = Path("docs/from-deepxde.md").read_text(encoding="utf-8")
    for program in re.findall(r"```python\n(.*?)```", page, re.DOTALL):
        names: dict[str, Any] = {}
        dde.config.set_random_seed(0)
        started = time.process_time()
        with contextlib.redirect_stdout(sys.stderr):
            exec(program, names)
        seconds = time.process_time() - started
        answers = ", ".join(f"{name} = {float(names[name])}" for name in ANSWERS if name in names)
        print(
            f"{'DeepXDE' if 'dde' in names else 'hcpinn':8}{seconds:8.2f} s  {answers}", flush=True
        )


if __name__ == "__main__":
    main()
