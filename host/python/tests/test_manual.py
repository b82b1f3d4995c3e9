"""What the manual and the notebook show works as shown."""

import os
from pathlib import Path
from xml.etree import ElementTree

import hcpinn
import nbclient
import nbformat
import numpy as np
import pytest
from support import ROOT, programs


@pytest.fixture(autouse=True)
def beside_the_examples(in_a_scratch_folder):
    os.symlink(ROOT / "examples", "examples")


def run(all_programs):
    names = {}
    for program in all_programs:
        exec(program, names)
    return names


def test_the_page_on_python():
    names = run(programs("python.md"))
    np.testing.assert_allclose(names["flux"], np.tanh([1, 2, 4]) * [1, 2, 4])
    assert Path("chip/fin.c").exists()
    assert names["leak"] == pytest.approx(0.02, rel=0.02)
    assert len(names["medians"]) == 2 and "kr_cka" in names["history"]


def shock_slope():
    """u_x of Burgers' problem at x = 0 and t = 0.5, by the transform of Cole and Hopf."""
    viscosity = 0.01 / np.pi
    y = np.linspace(-1, 1, 4001)
    weights = np.exp(-np.cos(np.pi * y) / (2 * np.pi * viscosity) - y**2 / (2 * viscosity))
    return 2 - 2 * np.average(y**2, weights=weights) / viscosity


def test_hcpinns_side_of_the_page_on_deepxde():
    names = run(program for program in programs("from-deepxde.md") if "import hcpinn" in program)
    assert names["centre"] == pytest.approx(1, abs=1e-12)
    assert names["slope"] == pytest.approx(shock_slope(), rel=1e-8)
    assert abs(names["diffusivity"] - 0.23) < 2 * names["standard_error"] < 0.002


def test_the_notebook_shows_a_verdict_and_a_plot():
    notebook = nbformat.read(ROOT / "host/python/fin.ipynb", as_version=4)
    nbclient.execute(notebook, timeout=300)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    first, *_, last = (
        output["data"] for output in outputs if output["output_type"] == "execute_result"
    )
    assert "converged" in first["text/plain"] and "<svg" in first["text/html"]
    assert last["text/plain"] == "['fin.h', 'fin.c']"


def test_a_loaded_model_shows_its_results_too_but_has_no_report():
    model = hcpinn.load(ROOT / "tests/stored/model-3/modes.safetensors")
    text, picture = ElementTree.fromstring(f"<div>{model._repr_html_()}</div>")
    assert text.text == f"{model!r}\nsize = 0.16666667\neigenvalues = 1.7320508, 3"
    assert picture.tag.endswith("svg")
    with pytest.raises(hcpinn.InputError, match="has no report"):
        model.save_report("report.html")
