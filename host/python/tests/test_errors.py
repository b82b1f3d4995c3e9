"""Mistakes are exceptions, and warnings are warnings, in the command's words."""

from pathlib import Path

import hcpinn
import pytest
from support import ROD, command, example


def assert_raises_as_told(kind, finished, call):
    with pytest.raises(kind) as caught:
        call()
    assert f"{caught.value}\n" == finished.stderr


def test_the_messages_are_the_commands(fin, fin_file):
    Path("rod.toml").write_text('equation = "u_xx = k"\ndomain.x = [0, 1]\n')
    Path("cut.safetensors").write_bytes(Path(fin_file).read_bytes()[:-9])
    mistakes = [
        (["solve", "rod.toml"], lambda: hcpinn.solve("rod.toml")),
        (["solve", "none.toml"], lambda: hcpinn.solve("none.toml")),
        (
            ["solve", example("fin"), "--set", "training.sead=1"],
            lambda: hcpinn.solve(example("fin"), set={"training.sead": 1}),
        ),
        (["eval", "cut.safetensors", "--grid", 2], lambda: hcpinn.load("cut.safetensors")),
        (["export", fin_file, "--to", "fortran"], lambda: fin.export("fortran")),
    ]
    for arguments, call in mistakes:
        assert_raises_as_told(hcpinn.InputError, command(*arguments, exits=2), call)
    missed = command("export", fin_file, "--to", "c", "--max-error", 1e-15, exits=1)
    assert_raises_as_told(hcpinn.CheckError, missed, lambda: fin.export("c", max_error=1e-15))
    assert not Path("out").exists()


def test_a_mistake_in_a_dict_shows_its_line():
    with pytest.raises(ValueError, match=r'conditions\."x = 1" = "u = k"\n.*\^'):
        hcpinn.solve(ROD | {"conditions": {"x = 0": "u = 0", "x = 1": "u = k"}})


@pytest.mark.parametrize(
    ("problem", "keywords", "words"),
    [
        (3, {}, "the problem is a `int`"),
        ("equation = 'u_x = 1'\n", {}, "tomllib.loads"),
        (ROD | {"exact": None}, {}, "`exact` holds a `NoneType`"),
        (ROD | {"parameters": {"f": abs}}, {}, "`parameters.f` holds a `builtin_"),
        (ROD | {"parameters": {"k": float("nan")}}, {}, "not a finite number"),
        (ROD | {"conditions": {0: "u = 0"}}, {}, "the key 0 is not a string"),
        (ROD, {"set": ["training.seed=1"]}, "`set` is not a dict"),
        (ROD, {"weights": {}}, "`weights` is a `dict`"),
        (ROD, {"threads": 0}, "from 1 to 1024"),
        (ROD, {"max_seconds": float("nan")}, "above zero"),
    ],
)
def test_a_wrong_call_is_refused(problem, keywords, words):
    with pytest.raises(hcpinn.InputError, match=words):
        hcpinn.solve(problem, **keywords)


def test_a_wrong_column_or_flag_is_refused(fin):
    with pytest.raises(hcpinn.InputError, match="unknown name `k`"):
        fin.eval("k*u_x", x=0, m=1)
    with pytest.raises(hcpinn.InputError, match="not an expression"):
        fin.eval(0.5, m=1)
    with pytest.raises(hcpinn.InputError, match="unexpected argument '--no-such-flag'"):
        fin.export("c", no_such_flag=True)


def test_a_file_that_cannot_be_written_is_an_os_error(fin):
    with pytest.raises(OSError, match="check that the folder exists"):
        fin.save("nowhere/fin.safetensors")
    with pytest.raises(hcpinn.InputError, match="not the name of a file"):
        fin.save(Path.cwd())


def test_the_summarys_warnings_and_a_failed_verdict_are_warnings():
    imposed = ROD | {"conditions": {"x = 0": "u = 0", "x = 1": "u_x = u^2"}}
    with pytest.warns(hcpinn.ResultWarning) as caught:
        model = hcpinn.solve(imposed, set={"training.stages": []})
    *warned, verdict = (str(warning.message) for warning in caught)
    assert warned == model.summary["warnings"] and "least squares" in warned[0]
    assert verdict == f"the verdict is `failed`; {model.summary['advice']}"
    assert {warning.filename for warning in caught} == {__file__}
