import numpy as np
import pytest
from scipy.signal import welch
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import LeaveOneGroupOut, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from ddcnn.data import PUMP_LABELS, audit, read_dataset, simulate_pump, write_demo
from ddcnn.errors import InputError


def simulate(label, **changes):
    return simulate_pump(label, **{"pump": 1, "seconds": 1, "seed": 0} | changes).samples[0]


@pytest.mark.parametrize("label", PUMP_LABELS[1:])
def test_severity_runs_from_the_healthy_pump_to_the_fault(label):
    np.testing.assert_array_equal(simulate(label, severity=0), simulate("healthy"))
    assert np.std(simulate(label) - simulate("healthy")) > 0.05


@pytest.mark.parametrize(("label", "hertz"), [("healthy", 60), ("wrong supply", 40)])
def test_the_plunger_strikes_at_the_supply_frequency(label, hertz):
    power = simulate(label) ** 2
    lags = np.arange(90, 190)
    period = lags[np.argmax([power[lag:] @ power[:-lag] for lag in lags])]
    assert 6400 / period == pytest.approx(hertz, rel=0.02)


def test_wrong_arguments_are_named():
    with pytest.raises(InputError, match="Choose from: healthy"):
        simulate("rusty")
    with pytest.raises(InputError, match="severity"):
        simulate("clogged", severity=2)


def test_the_demo_is_sound_and_learnable_but_not_perfectly(tmp_path):
    dataset = read_dataset(write_demo(tmp_path / "demo"))
    result = audit(dataset)
    assert (result.findings, result.shared) == ((), ())
    assert {(one.sample_rate, one.units) for one in result.recordings} == {(6400, ("g",))}
    windows = np.vstack([entry.load().samples.reshape(8, 6400) for entry in dataset.entries])
    labels, groups = (
        np.repeat([entry.columns[name] for entry in dataset.entries], 8)
        for name in ("label", "group")
    )
    learner = make_pipeline(StandardScaler(), LogisticRegression())
    spectra = np.log(welch(windows, nperseg=512)[1])
    scores = cross_val_score(learner, spectra, labels, groups=groups, cv=LeaveOneGroupOut())
    assert 0.85 <= scores.mean() <= 0.98


def test_the_demo_can_be_written_again_but_never_over_other_files(tmp_path):
    manifest = write_demo(tmp_path)
    assert write_demo(tmp_path) == manifest
    manifest.write_text("mine")
    next(tmp_path.glob("*.wav")).unlink()
    with pytest.raises(InputError, match=r"manifest\.csv exists"):
        write_demo(tmp_path)
    assert (manifest.read_text(), len(list(tmp_path.glob("*.wav")))) == ("mine", 19)
