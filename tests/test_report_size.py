"""A report can be sent by e-mail, whatever it is of."""

from dataclasses import replace

import numpy as np
import pytest
from synthetic import BEARING, RATE, hum, hums

import ddcnn
from ddcnn import report
from ddcnn.model.evidence import explain

LIMIT = 10_000_000
LONG = "&" * 5000  # each takes five bytes in a page


@pytest.fixture(scope="module")
def model():
    return ddcnn.train(hums())


def test_a_diagnosis_of_many_long_recordings_with_long_names(model):
    recording = hum(330, 9)
    one = model.diagnose(recording)
    evidence = explain(model, recording, one)
    labels = np.random.default_rng(0).integers(500, size=20_000).tolist()
    windows = [replace(one.windows[0], start=k, label=f"{n}{LONG}") for k, n in enumerate(labels)]
    shares = dict.fromkeys((window.label for window in windows), 1 / 500)
    busy = replace(
        one, windows=windows, shares=shares, cause="novel", reason=LONG, notes=[LONG] * 2000
    )
    diagnoses = {f"{k}{LONG}": replace(busy, label=f"{k}{LONG}") for k in range(10_000)}
    explained = dict.fromkeys(list(diagnoses)[:10], evidence)
    page = report.diagnosis_page(model, diagnoses, explained, [LONG] * 10_000)
    assert len(page.encode()) < LIMIT


def test_an_analysis_of_the_most_channels():
    noise = np.random.default_rng(0).normal(size=20 * RATE)
    one = ddcnn.analyze(ddcnn.Recording(noise, RATE, rpm=1500, bearing=BEARING))
    channels = [replace(one.channels[0], name=LONG, unit=LONG)] * 4096
    assert len(report.analysis_page(replace(one, channels=channels)).encode()) < LIMIT


def test_scores_and_an_audit_of_many_long_labels():
    evaluation = ddcnn.evaluate(hums(), workers=1)
    result, labels = evaluation.results["auto"], [f"{k}{LONG}" for k in range(10_000)]
    scores = result["per_window"]
    scores["labels"] = dict.fromkeys(labels, scores["labels"]["rub"])
    rng = np.random.default_rng(0)
    columns = "loss", "accuracy", "precision", "recall", "f1"
    history = [{"epoch": k} | dict(zip(columns, rng.random(5), strict=True)) for k in range(2000)]
    results = dict.fromkeys("abcde", result | {"histories": [history] * 20})
    page = report.evaluation_page(replace(evaluation, labels=labels, results=results))
    assert len(page.encode()) < LIMIT
    counts = {label: {"recordings": 1, "seconds": 1} for label in labels}
    audit = {"labels": counts, "recordings": labels, "findings": labels}
    assert len(report.audit_page(LONG, audit).encode()) < LIMIT
