"""A model with signals follows a log."""

import hcpinn
import numpy as np
import pandas as pd
import pytest
from support import evaluated

LOG = {"t": [0, 1, 3, 4], "power": [2, 0, 1, 1]}


@pytest.fixture(scope="module")
def lag():
    problem = {"equation": "u_t = power - u", "domain": {"t": [0, 5]}}
    problem |= {"conditions": {"t = 0": "u = 0"}, "parameters": {"power": {"signal": [0, 2]}}}
    return hcpinn.solve(problem)


def test_each_row_is_held_until_the_next(lag):
    expected = [0]
    for power, held in zip(LOG["power"], np.diff(LOG["t"]), strict=False):
        expected.append(power + (expected[-1] - power) * np.exp(-held))
    times = pd.Timestamp("2025-01-01") + pd.to_timedelta(LOG["t"], "s")
    indexes = [times, times.rename("t"), times.rename("when"), times - times[0]]
    frames = [pd.DataFrame({"power": LOG["power"]}, index) for index in indexes]
    for log in [LOG, *frames, frames[2].to_xarray()]:
        followed = lag.follow(log)
        assert list(followed) == ["t", "u"] and followed["t"].tolist() == LOG["t"]
        np.testing.assert_allclose(followed["u"], expected, atol=1e-6)


def test_a_boolean_is_one_or_zero(lag):
    switched = lag.follow({"t": [0, 1, 2], "power": np.array([True, False, True])})
    assert switched["u"].tolist() == lag.follow({"t": [0, 1, 2], "power": [1, 0, 1]})["u"].tolist()


def test_flags_give_the_chips_values_as_the_command_does(lag):
    lag.save("lag.safetensors")
    pd.DataFrame(LOG).to_csv("log.csv", index=False)
    flags = ["--precision", "fixed", "--step", 0.5]
    _, u = evaluated("lag.safetensors", "--signals", "log.csv", *flags)
    assert lag.follow("log.csv", precision="fixed", step=0.5)["u"].tolist() == u.tolist()
    assert lag.export("c", precision="fixed", step=0.5)["files"] == ["model.h", "model.c"]


def test_a_wrong_log_is_refused_or_warned_of(lag, fin):
    with pytest.raises(hcpinn.InputError, match=r"out of order.*\n --> log:3"):
        lag.follow({"t": [1, 0], "power": 1})
    with pytest.warns(hcpinn.ResultWarning, match=r"power = 3 at t = 0 is outside \[0, 2\]"):
        lag.follow({"t": [0, 1], "power": 3})
    with pytest.raises(hcpinn.InputError, match="has no signals"):
        fin.follow(LOG)


def test_a_call_says_that_it_gives_the_settled_value(lag):
    with pytest.warns(hcpinn.ResultWarning, match="use `follow`"):
        assert lag(t=1, power=1.5) == pytest.approx(1.5)


def test_a_sensor_corrects_a_device_and_its_matrices_can_be_exported():
    problem = {"equation": "u_t = gain*power - u", "domain": {"t": [0, 5]}}
    problem["conditions"] = {"t = 0": "u = 0"}
    problem["parameters"] = {"power": {"signal": [0, 2]}, "gain": {"tracked": [0.5, 1.5]}}
    problem["sensors"] = {"probe": {"reads": "u", "noise": 0.01}}
    model, t = hcpinn.solve(problem), np.linspace(0, 5, 51)
    readings = np.where(t < 4, 1.4 * -np.expm1(-t), np.nan)
    followed = model.follow({"t": t, "power": 2, "probe": readings})
    assert list(followed) == ["t", "u", "gain", "sd(u)", "sd(gain)"]
    assert followed["gain"][-1] == pytest.approx(0.7, abs=0.01)
    assert model.export("state-space", at={"power": 1})["linearised"]
    assert "CMakeLists.txt" in model.export("c", step=0.1, project="cmake", out="made")["files"]
    assert "converged" in model._repr_html_()
