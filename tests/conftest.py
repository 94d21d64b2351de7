import os
from pathlib import Path

import matplotlib
import numpy as np
import pytest
from hypothesis import settings

matplotlib.use("Agg")
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--seed", type=int, default=0, help="of the fixture rng")


@pytest.fixture
def rng(request):
    return np.random.default_rng(request.config.getoption("--seed", 0))


@pytest.fixture
def outside():
    """The folder of third-party files, which are not ours to ship."""
    if not os.environ.get("DECONVLIB_OUTSIDE"):
        pytest.skip("DECONVLIB_OUTSIDE is not set")
    return Path(os.environ["DECONVLIB_OUTSIDE"])


@pytest.fixture
def write(tmp_path):
    def write(content, name="input.txt"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write
