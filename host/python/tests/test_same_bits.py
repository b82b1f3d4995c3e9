"""The package gives what the command gives."""

import json
import pickle
import tomllib
from pathlib import Path

import hcpinn
import numpy as np
import pytest
from support import ROD, ROOT, command, evaluated, example


def test_a_path_and_a_dict_give_the_commands_files():
    sets = ["--set", "training.seed=3", "--set", 'conditions."x = 1"=u = 2']
    command("solve", example("catenary"), "--out", "out", *sets)
    expected = json.loads(Path("out/summary.json").read_text())
    as_dict = tomllib.loads(example("catenary").read_text())
    overrides = {"training.seed": np.int64(3), "conditions.x = 1": "u = 2"}
    for problem, threads in [(as_dict, 3), (example("catenary"), None)]:
        model = hcpinn.solve(problem, set=overrides, threads=threads)
        model.save("model.safetensors")
        assert Path("model.safetensors").read_bytes() == Path("out/model.safetensors").read_bytes()
        assert model.summary | {"seconds": 0} == expected | {"seconds": 0}
    model.save_report("report.html")
    assert Path("report.html").read_bytes() == Path("out/report.html").read_bytes()


@pytest.mark.parametrize("name", ["1/system", "2/model", "3/function", "3/growth", "3/modes"])
def test_a_stored_model_evaluates_to_the_commands_bits(name):
    file = ROOT / f"tests/stored/model-{name}.safetensors"
    model = hcpinn.load(file)
    count = len(model.inputs)
    for column in [model.unknowns[0], f"{model.unknowns[0]}_x"]:
        table = evaluated(file, "--grid", 7, "--column", column)
        points, parts = table[:count], table[count:]
        assert model.eval(column, *points).tobytes() == parts.T.tobytes()
    assert "<svg" in model._repr_html_()


def test_a_grid_of_several_parts_has_the_commands_bits(fin, fin_file):
    x, m, u = evaluated(fin_file, "--grid", "x=700,m=101")
    assert fin(x=x, m=m).tobytes() == u.tobytes()


def test_kernels_are_the_commands(fin, fin_file):
    Path("at.csv").write_text("x,m\n0.2,2\n0.5,2\n0.9,2\n")
    command("kernel", fin_file, "--at", "at.csv", "--out", "out")
    for name, matrix in fin.kernels(x=[0.2, 0.5, 0.9], m=2)._asdict().items():
        assert np.array_equal(matrix, np.loadtxt(f"out/{name}.csv", delimiter=","))
    command("kernel", fin_file, "--out", "out")
    assert np.array_equal(fin.kernels().kr, np.loadtxt("out/kr.csv", delimiter=","))


def test_an_export_is_the_commands(fin, fin_file):
    flags = ["--to", "c", "--name", "my fin", "--precision", "f64", "--max-error", "0.01"]
    command("export", fin_file, *flags, "--out", "theirs")
    with pytest.warns(hcpinn.ResultWarning, match="is called `my_fin`"):
        summary = fin.export("c", name="my fin", precision="f64", max_error=0.01, out=Path("ours"))
    assert summary["files"] == ["my_fin.h", "my_fin.c"]
    for file in summary["files"]:
        assert Path("ours", file).read_bytes() == Path("theirs", file).read_bytes()
    command("verify", "ours")


def test_it_goes_on_from_a_model_as_from_its_file(fin, fin_file):
    stages = "training.stages=[{optimizer='adam',steps=2,rate=1e-9}]"
    solved = command("solve", example("fin"), "--weights", fin_file, "--set", stages, "--json")
    overrides = {"training.stages": [{"optimizer": "adam", "steps": 2, "rate": 1e-9}]}
    for weights in [fin, fin_file]:
        model = hcpinn.solve(example("fin"), weights=weights, set=overrides)
        assert model.summary["model_sha256"] == json.loads(solved.stdout)["model_sha256"]


def test_outputs_survive_a_file_and_the_whole_summary_a_pickle():
    model = hcpinn.solve(ROD | {"outputs": {"area": "integral(u)"}})
    assert model.outputs == {"area": pytest.approx(1 / 6, abs=1e-12)}
    model.save("rod.safetensors")
    loaded = hcpinn.load("rod.safetensors")
    assert loaded.summary.items() <= model.summary.items()
    assert (loaded.verdict, loaded.outputs) == ("converged", model.outputs)
    copy = pickle.loads(pickle.dumps(model))
    assert (copy.summary, copy(0.3)) == (model.summary, model(0.3))
