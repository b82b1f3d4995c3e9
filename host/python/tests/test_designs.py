"""A dimension as a range."""

import hcpinn
import numpy as np


def test_outputs_take_ranges_alone_and_fields_take_true_coordinates():
    problem = {"equation": "u_xx = -2", "domain": {"x": [0, "L"]}, "parameters": {"L": [1, 3]}}
    problem |= {"conditions": {"boundary": "u = 0"}, "outputs": {"peak": "maximum(u)"}}
    model, lengths = hcpinn.solve(problem), np.array([1.0, 1.7, 3.0])
    np.testing.assert_allclose(model.eval("peak", L=lengths), lengths**2 / 4, rtol=1e-7)
    np.testing.assert_allclose(model(x=0.5, L=lengths), 0.5 * (lengths - 0.5), rtol=1e-9)
