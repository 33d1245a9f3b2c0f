"""Scores from held-out predictions, with intervals taken over groups."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import stdtrit

MEASURES = ("f1", "accuracy", "right", "wrong", "unknown")


@dataclass(frozen=True, eq=False)
class Predictions:
    """One row per window or recording. `said` is a label's number, or -1 for unknown."""

    truth: np.ndarray
    probabilities: np.ndarray
    said: np.ndarray
    unit: np.ndarray
    recording: np.ndarray

    @property
    def best(self) -> np.ndarray:
        return self.probabilities.argmax(axis=1)


def confusion(truth: np.ndarray, said: np.ndarray, n_labels: int) -> np.ndarray:
    """Counts with true labels in rows. The last column is for unknown."""
    cells = truth * (n_labels + 1) + said % (n_labels + 1)
    return np.bincount(cells, minlength=n_labels * (n_labels + 1)).reshape(n_labels, -1)


def per_label(counts: np.ndarray) -> dict[str, np.ndarray]:
    """Precision, recall and F1 of each label, from a confusion matrix."""
    hits, true, called = counts.diagonal(), counts.sum(axis=1), counts.sum(axis=0)[:-1]
    return {
        "precision": hits / np.maximum(called, 1),
        "recall": hits / np.maximum(true, 1),
        "f1": 2 * hits / np.maximum(true + called, 1),
    }


def macro(counts: np.ndarray) -> dict[str, float]:
    """Accuracy, and the mean of each per-label score over the labels that occur."""
    present = counts.any(axis=1)
    means = {name: float(each[present].mean()) for name, each in per_label(counts).items()}
    return {"accuracy": float(counts.trace() / counts.sum()), **means}


def _measures(counts: np.ndarray) -> np.ndarray:
    """`MEASURES` from two confusion matrices: of the likeliest label, and of what was said."""
    forced, said = counts
    right, unknown = said.trace() / said.sum(), said[:, -1].sum() / said.sum()
    scores = macro(forced)
    return np.array([scores["f1"], scores["accuracy"], right, 1 - right - unknown, unknown])


def with_intervals(predictions: Predictions) -> dict[str, dict[str, float]]:
    """Each measure with a 95% interval, from a jackknife over the held-out units.

    Few units that happen to agree would give an interval of no width, so it is widened to the
    Wilson interval for the number of recordings.
    """
    p, n_labels = predictions, predictions.probabilities.shape[1]
    best = p.best
    order = np.argsort(p.unit, kind="stable")
    units = np.split(order, np.flatnonzero(np.diff(p.unit[order])) + 1)
    counts = np.array(
        [[confusion(p.truth[u], said[u], n_labels) for said in (best, p.said)] for u in units]
    )
    total = counts.sum(axis=0)
    value, half, n = _measures(total).clip(0, 1), np.ones(len(MEASURES)), len(units)
    if n > 1:
        without = np.array([_measures(total - each) for each in counts])
        half = stdtrit(n - 1, 0.975) * np.sqrt((n - 1) * without.var(axis=0))
    z2 = 1.96**2 / max(n, len(np.unique(p.recording)))
    centre, reach = (
        (value + z2 / 2) / (1 + z2),
        np.sqrt(z2 * value * (1 - value) + z2**2 / 4) / (1 + z2),
    )
    low = np.minimum(value - half, centre - reach).clip(0, 1)
    high = np.maximum(value + half, centre + reach).clip(0, 1)
    return {
        name: {"value": float(value[i]), "low": float(low[i]), "high": float(high[i])}
        for i, name in enumerate(MEASURES)
    }


def reliability(predictions: Predictions) -> list[dict[str, float]]:
    """For each tenth of stated confidence, how often the likeliest label was right."""
    confidence, right = predictions.probabilities.max(axis=1), predictions.best == predictions.truth
    tenth = np.minimum((confidence * 10).astype(int), 9)
    return [
        {
            "confidence": float(confidence[tenth == k].mean()),
            "accuracy": float(right[tenth == k].mean()),
            "count": int((tenth == k).sum()),
        }
        for k in np.unique(tenth)
    ]


def summarise(predictions: Predictions, labels: tuple[str, ...]) -> dict[str, Any]:
    """Everything that a report shows of one set of predictions, as plain data."""
    scores = per_label(confusion(predictions.truth, predictions.best, len(labels)))
    return {
        "count": len(predictions.truth),
        "scores": with_intervals(predictions),
        "confusion": confusion(predictions.truth, predictions.said, len(labels)).tolist(),
        "labels": {
            label: {name: float(values[i]) for name, values in scores.items()}
            for i, label in enumerate(labels)
        },
        "reliability": reliability(predictions),
    }
