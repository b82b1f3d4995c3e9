"""`run` gives the commands that write a folder."""

import hcpinn
import pandas as pd
import pytest
from support import example

POISSON = example("poisson1d")


def test_a_sweep_writes_its_table_over_seeds():
    vary = {"trial.constraints": ["hard", "soft"], "training.seed": range(3)}
    summary = hcpinn.run("sweep", POISSON, vary=vary, over="training.seed", out="swept")
    assert summary["converged"] == 6
    table = pd.read_csv("swept/table.csv")
    assert table["trial.constraints"].tolist() == ["hard", "soft"]
    assert table["runs"].tolist() == [3, 3]


def test_varied_values_may_hold_commas():
    vary = {"network.hidden": [[4, 4], [6]], "conditions.x = 0": ["u = max(0, -1)"]}
    assert hcpinn.run("sweep", POISSON, vary=vary)["runs"] == 2


def test_a_solve_writes_the_kernels_history_and_can_be_verified():
    hcpinn.run("solve", POISSON, set={"training.kernel_every": 10}, out="watched")
    assert pd.read_csv("watched/history.csv")["kr_cka"][0] == pytest.approx(1)
    assert hcpinn.run("verify", "watched")["same"]


def test_the_analyses_take_their_flags():
    assert hcpinn.run("advise", POISSON, seeds=2)["seeds"] == 2
    assert "kr_conditions" in hcpinn.run("kernel", POISSON, set={"trial.constraints": "soft"})
    assert hcpinn.run("study")["studies"]


@pytest.mark.parametrize(
    ("arguments", "keywords", "message"),
    [
        (["eval", POISSON], {}, "has no command 'eval'"),
        (["solve", {"equation": "u_x = 1"}], {}, "give a file's path"),
        (["solve", "-absent.toml"], {}, "-absent.toml"),
        (["solve", POISSON], {"set": {"data": {"x": [0.5], "u": [1]}}}, "takes no arrays"),
        (["sweep", POISSON], {"vary": "training.seed=0..3"}, "`vary` is not a dict"),
        (["sweep", POISSON], {"vary": {"trial.family": "tanh"}}, "are not a list"),
        (["advise", POISSON], {"seed": 2}, "--seeds"),
    ],
)
def test_a_wrong_call_is_refused(arguments, keywords, message):
    with pytest.raises(hcpinn.InputError, match=message):
        hcpinn.run(*arguments, **keywords)
