"""The tests run the installed package, beside the release build of the command."""

import hcpinn
import pytest
from support import example


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def fin():
    return hcpinn.solve(example("fin"), set={"training.tolerance": 1e-6})


@pytest.fixture
def fin_file(fin):
    fin.save("fin.safetensors")
    return "fin.safetensors"
