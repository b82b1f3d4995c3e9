"""Solves differential equations, and puts the result on a microcontroller.

    model = hcpinn.solve("fin.toml")
    model(x=np.linspace(0, 1, 5), m=2.0)

`solve` and `load` give a `Model`, whose every number has the bits that the command gives.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from ._errors import CheckError, Error, InputError, ResultWarning, SurroundingsError
from ._native import VERSION as __version__

__all__ = [
    "CheckError",
    "Error",
    "InputError",
    "Kernels",
    "Model",
    "ResultWarning",
    "SurroundingsError",
    "__version__",
    "load",
    "run",
    "solve",
]

if TYPE_CHECKING:
    from ._model import Kernels, Model, load
    from ._run import run
    from ._solve import solve
else:
    # The command starts through this file, and NumPy takes longer to import than many a solve.
    _HOMES = {
        "Kernels": "._model",
        "Model": "._model",
        "load": "._model",
        "run": "._run",
        "solve": "._solve",
    }

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'hcpinn' has no attribute {name!r}")
        return getattr(import_module(_HOMES[name], __name__), name)

    def __dir__() -> list[str]:
        return __all__
