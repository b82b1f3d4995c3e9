"""Arrays in, and arrays out."""

import multiprocessing
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import hcpinn
import numpy as np
import pandas as pd
import pytest
from support import ROD, ROOT, example


def test_inputs_broadcast(fin):
    x = np.linspace(0, 1, 5)[:, None]
    m = np.array([1, 2, 4])
    np.testing.assert_allclose(fin(x=x, m=m), np.cosh(m * (1 - x)) / np.cosh(m), atol=1e-5)
    assert isinstance(fin(x=0.5, m=2), float)
    assert fin(x=np.empty((0, 2)), m=2).shape == (0, 2)
    assert fin.inputs == {"x": (0, 1), "m": (0.5, 4)}


def test_every_layout_of_the_same_numbers_gives_the_same_bits(fin):
    x = np.arange(6).reshape(2, 3) / 8
    expected = fin(x=x, m=2.0)
    layouts = [
        np.asfortranarray(x),
        x.repeat(2, axis=1)[:, ::2],
        x[::-1].copy()[::-1],
        x.astype(">f8"),
        x.astype(np.float16),
        x.tolist(),
        [[Fraction(value) for value in row] for row in x],
        pd.DataFrame(x),
    ]
    for layout in layouts:
        assert np.array_equal(fin(layout, m=np.uint8(2)), expected)


def test_a_mask_is_kept_and_what_it_hides_is_not_read(fin):
    x = np.ma.array([0.25, np.nan, 99], mask=[False, True, True])
    u = fin(x=x, m=[[1], [2]])
    assert u.mask.tolist() == [[False, True, True]] * 2
    assert u.compressed().tolist() == fin(x=0.25, m=[1, 2]).tolist()
    assert fin(x=np.ma.masked, m=1) is np.ma.masked


@pytest.mark.parametrize(
    ("inputs", "words"),
    [
        ({"x": [0, np.nan], "m": 1}, r"`x\[1\]` is nan"),
        ({"x": 0, "m": np.inf}, "`m` is inf"),
        ({"x": pd.Series([0, None], dtype="Float64"), "m": 1}, "`x"),
        ({"x": "0.5", "m": 1}, "`x` holds values of the type `<U3`"),
        ({"x": 0.5j, "m": 1}, "complex128"),
        ({"x": [True], "m": 1}, "bool"),
        ({"x": None, "m": 1}, "object"),
        ({"x": np.datetime64("2024-01-01"), "m": 1}, "count from the start"),
        ({"x": [[0], [0, 1]], "m": 1}, "not shaped like an array"),
        ({"x": [0, 1], "m": [1, 2, 3]}, r"`x` is \(2,\), `m` is \(3,\)"),
        ({"x": 0}, "`m` is missing"),
        ({"x": 0, "m": 1, "t": 0}, "`t` is none of the inputs"),
    ],
)
def test_what_is_no_point_is_refused(fin, inputs, words):
    with pytest.raises(hcpinn.InputError, match=words):
        fin(**inputs)


def test_inputs_in_order_are_counted(fin):
    with pytest.raises(hcpinn.InputError, match="3 inputs are too many"):
        fin(0, 1, 2)
    with pytest.raises(hcpinn.InputError, match="`x` is given twice"):
        fin(0, x=1, m=2)


def test_an_input_that_does_not_matter_may_be_left_out(fin):
    assert fin.eval("at(-u_x, x = 0)", m=2) == pytest.approx(2 * np.tanh(2), rel=1e-4)
    with pytest.raises(hcpinn.InputError, match="`x` is missing"):
        fin.eval("residual", m=2)


def test_each_warning_comes_once_at_the_callers_line(fin):
    with pytest.warns(hcpinn.ResultWarning) as caught:
        fin.eval("sqrt(1 - x)", x=np.linspace(2, 3, 70_000), m=1, outside="extrapolate")
    outside, not_finite = (str(warning.message) for warning in caught)
    assert "extrapolates: x = 2 is outside [0, 1]" in outside
    assert "`sqrt(1 - x)` is not finite at x = 2" in not_finite
    assert {warning.filename for warning in caught} == {__file__}


def test_outside_the_domain_is_nan_with_one_warning(fin):
    with pytest.warns(hcpinn.ResultWarning, match="the values are NaN: m = 99") as caught:
        u = fin(x=[0.5, 0.5, np.float32(1.0000001)], m=[2, 99, 2])
    assert len(caught) == 1
    assert np.isnan(u).tolist() == [False, True, False]
    with pytest.warns(hcpinn.ResultWarning, match="held at the end"):
        assert fin(x=7, m=2, outside="clamp") == fin(x=1, m=2)
    with pytest.raises(hcpinn.InputError, match="`extrapolate`"):
        fin(x=7, m=2, outside=True)


def test_a_failed_model_warns_and_exports_only_if_allowed():
    with pytest.warns(hcpinn.ResultWarning, match="`failed`"):
        hcpinn.solve(ROD, set={"training.stages": []}).save("failed.safetensors")
    model = hcpinn.load("failed.safetensors")
    with pytest.warns(hcpinn.ResultWarning, match="`failed`"):
        model(x=0.5)
    with pytest.raises(hcpinn.CheckError, match="allow-failed"):
        model.export("c")
    with pytest.warns(hcpinn.ResultWarning, match="`failed`"):
        assert model.export("c", allow_failed=True)["files"]


def test_a_dict_bounds_each_output_in_its_own_units(fin):
    assert fin.export("c", max_error={"u": 0.01})["output_errors"]["u"] < 0.01
    with pytest.raises(hcpinn.CheckError, match="u=1e-12"):
        fin.export("c", max_error={"u": 1e-12})


@pytest.mark.filterwarnings("ignore:.*verdict is `failed`")
def test_a_point_in_the_box_may_lie_outside_the_shape():
    disc = {"x": [-1, 1], "y": [-1, 1], "inside": ["x^2 + y^2 < 1"]}
    with pytest.warns(hcpinn.ResultWarning, match="`failed`"):
        model = hcpinn.solve(
            ROD | {"equation": "laplacian(u) = 1", "domain": disc}, set={"training.stages": []}
        )
    assert abs(model(x=0.6, y=0.8)) < 1e-12
    with pytest.warns(hcpinn.ResultWarning, match=r"is outside `x\^2 \+ y\^2 < 1`"):
        assert np.isnan(model(x=[0, 0.9], y=0.9)).tolist() == [False, True]


def test_a_system_gives_a_dict():
    model = hcpinn.solve(example("predator_prey"))
    assert model(t=0) == pytest.approx({"prey": 1, "predator": 1})
    assert model(t=[1, 2])["predator"].tolist() == model.eval("predator", t=[1, 2]).tolist()


def test_what_is_complex_is_one_complex_array():
    wave = {"complex": True, "equation": "u_t = 2*i*u", "domain": {"t": [0, 1]}}
    model = hcpinn.solve(wave | {"conditions": {"t = 0": "u = 1"}})
    t = np.linspace(0, 1, 4)
    np.testing.assert_allclose(model(t), np.exp(2j * t), atol=1e-10)
    assert model.eval("abs(u)", t).dtype == np.float64


def test_an_axis_may_be_unbounded():
    conditions = {"x = 0": "u = 1", "x = inf": "u = 0"}
    decay = {"equation": "u_xx = u", "domain": {"x": (0, np.inf)}, "conditions": conditions}
    model = hcpinn.solve(decay)
    assert model.inputs == {"x": (0, np.inf)}
    np.testing.assert_allclose(model([1, 1e6]), [np.exp(-1), 0], atol=1e-9)


def test_each_mode_is_a_model():
    string = ROD | {"equation": "-u_xx = k*u", "parameters": {"k": {"eigenvalues": 3}}}
    model = hcpinn.solve(string)
    np.testing.assert_allclose(model.eigenvalues, (np.pi * np.arange(1, 4)) ** 2)
    second = model.mode(2)
    assert abs(second(0.25)) == pytest.approx(np.sqrt(2))
    assert second.eigenvalues.tolist() == [model.eigenvalues[1]]
    for number in [0, 4, -1, 1.5]:
        with pytest.raises(hcpinn.InputError, match=f"no mode {number}"):
            model.mode(number)


def test_threads_and_forked_processes_share_a_model():
    model = hcpinn.load(ROOT / "tests/stored/model-3/modes.safetensors")
    grids = [np.linspace(-3, 3, count) for count in range(3000, 3004)]
    expected = [model(x).tolist() for x in grids]
    with ThreadPoolExecutor(4) as threads:
        assert [values.tolist() for values in threads.map(model, grids)] == expected
    with multiprocessing.get_context("fork").Pool(2) as processes:
        assert [values.tolist() for values in processes.map_async(model, grids).get(60)] == expected


def test_only_a_network_with_shortcuts_has_a_depth_kernel(fin):
    problem = {"equation": "u_xx = u", "domain": {"x": [0, 1]}, "conditions": {"boundary": "u = x"}}
    problem |= {"network": {"hidden": [6], "shortcuts": 2}}
    kernel = hcpinn.solve(problem).depth_kernel(x=[0.2, 0.5, 0.9])
    assert kernel.shape == (3, 3) and np.linalg.eigvalsh(kernel).min() > -1e-12 < kernel.trace()
    with pytest.raises(hcpinn.InputError, match="no shortcuts"):
        fin.depth_kernel()
