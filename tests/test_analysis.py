from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from synthetic import BEARING, knock

import ddcnn


def tone(amplitude, unit, rate=5120, hertz=80.3):
    samples = amplitude * np.sin(2 * np.pi * hertz * np.arange(3 * rate) / rate) + 9
    return ddcnn.Recording(samples, rate, units=(unit,))


@pytest.mark.parametrize(
    ("order", "fault"),
    [
        (BEARING.bpfi, "inner race"),
        (BEARING.bpfo, "outer race"),
        (2 * BEARING.bsf, "ball"),
        (0, None),
        (1, None),
    ],
)
def test_the_planted_fault_is_named_in_the_band_that_it_rings(order, fault):
    analysis = ddcnn.analyze(knock(order, 0))
    assert analysis.fault == fault
    if fault:
        low, high = analysis.channels[0].band
        assert low <= 2900 <= high
        assert analysis.channels[0].lines[0].frequency == pytest.approx(25 * order)


def test_with_no_bearing_the_band_is_still_found_and_no_fault_is_named():
    analysis = ddcnn.analyze(replace(knock(BEARING.bpfo, 0), bearing=None))
    assert analysis.channels[0].band[0] <= 2900 <= analysis.channels[0].band[1]
    assert analysis.fault is None
    assert "--bearing" in analysis.summary


@pytest.mark.parametrize(
    ("amplitude", "unit"),
    [(5 * 2 * np.pi * 80.3 / 9806.65, "g"), (5, "mm/s"), (5000 / (2 * np.pi * 80.3), "µm")],
)
def test_five_millimetres_a_second_in_any_unit(amplitude, unit):
    (channel,) = ddcnn.analyze(tone(amplitude, unit), machine_group="2 Rigid").channels
    assert channel.velocity == pytest.approx(5 / np.sqrt(2), rel=0.01)
    assert channel.zone == "C"
    assert channel.rms == pytest.approx(amplitude / np.sqrt(2), rel=0.01)
    assert (channel.crest_factor, channel.kurtosis) == pytest.approx((np.sqrt(2), 1.5), rel=0.01)


@pytest.mark.parametrize(
    ("recording", "why"),
    [(tone(1, "g", rate=1600), "too low"), (tone(1, None), "unit"), (tone(1, "V"), "unit")],
)
def test_severity_is_declined_with_the_cause(recording, why):
    analysis = ddcnn.analyze(recording, machine_group="1-rigid")
    assert (analysis.channels[0].velocity, analysis.channels[0].zone) == (None, None)
    assert why in analysis.notes[0]


def test_real_race_faults_are_named_and_never_wrongly(shared):
    found = Counter()
    for entry in ddcnn.read_dataset(shared / "data/cwru/manifest.csv").entries:
        if entry.columns["sensor"] == "DE" and entry.columns["faulty_end"] != "FE":
            found[entry.label, ddcnn.analyze(entry.load()).fault] += 1
    assert found["inner", "inner race"] + found["outer", "outer race"] >= 20
    assert {fault for label, fault in found if label == "inner"} <= {"inner race", None}
    assert {fault for label, fault in found if label == "outer"} <= {"outer race", None}
    assert found["healthy", None] == 4
