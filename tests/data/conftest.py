import numpy as np
import pytest
import soundfile


@pytest.fixture
def wav(tmp_path):
    """Write a second of noise at 1,000 Hz under the test's folder, each file its own."""
    rng = np.random.default_rng(0)

    def write(name, channels=1):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        samples = rng.normal(size=(channels, 1000)).astype(np.float32)
        soundfile.write(path, samples.T, 1000, subtype="FLOAT", format="WAV")
        return samples

    return write
