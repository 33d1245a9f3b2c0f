from pathlib import Path

import pytest
import synthetic
from hypothesis import settings

import ddcnn

settings.register_profile("quick", max_examples=25, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def shared():
    """The folder of real recordings and instrument files, which may not be redistributed."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not (folder / "data").is_dir():
        pytest.skip("the real recordings are not beside this checkout, in ../shared")
    return folder


@pytest.fixture(scope="session")
def hum_model():
    return ddcnn.train(synthetic.hums())


@pytest.fixture(scope="session")
def knock_model():
    return ddcnn.train(synthetic.knocks())


@pytest.fixture(scope="session")
def network_model():
    return ddcnn.train(synthetic.hums(), "ddcnn", steps=100)
