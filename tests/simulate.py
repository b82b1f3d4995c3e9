"""Follows an evenly spaced log with a state space in python-control, or with an FMU in FMPy.

Usage: simulate.py FILE LOG. It prints the outputs at each row, as CSV.
"""

import json
import sys
from contextlib import redirect_stdout
from pathlib import Path

import numpy as np


def by_control(path, log, gap):
    import control

    found = json.loads(path.read_text())
    inputs = np.array([log[name] for name in found["inputs"]])
    inputs = np.vstack([inputs - np.c_[found["input_offsets"]], np.ones(len(log))])
    # The drift is one more input, which is always 1.
    pushes = np.c_[found["B"], found["drift"]]
    direct = np.c_[found["D"], found["output_offsets"]]
    system = control.ss(found["A"], pushes, found["C"], 0 * direct, found["step"] or 0)
    system = system if found["step"] else system.sample(gap)
    response = control.forced_response(system, log["t"], inputs, found["x0"], squeeze=False)
    # A row's outputs come before its own signals take effect.
    return found["outputs"], (response.outputs + direct @ np.roll(inputs, 1, axis=1)).T


def by_fmpy(path, log, gap):
    import fmpy
    from fmpy.validation import validate_fmu

    problems = validate_fmu(str(path))
    assert not problems, problems
    # Two rows of one time are a jump.
    held = np.repeat(log, 2)[:-1]
    held["t"] = np.repeat(log["t"], 2)[1:]
    held = held.view([(name, float) for name in ("time", *log.dtype.names[1:])])
    found = fmpy.simulate_fmu(str(path), stop_time=log["t"][-1], output_interval=gap, input=held)
    _, rows = np.unique(found["time"].round(9), return_index=True)
    return found.dtype.names, found[rows].tolist()


path, log = Path(sys.argv[1]), np.genfromtxt(sys.argv[2], delimiter=",", names=True)
follow = by_fmpy if path.suffix == ".fmu" else by_control
with redirect_stdout(sys.stderr):
    names, rows = follow(path, log, log["t"][1] - log["t"][0])
np.savetxt(sys.stdout, rows, delimiter=",", header=",".join(names), comments="")
