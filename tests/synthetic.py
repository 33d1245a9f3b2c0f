"""Simulated signals with a planted cause, and data sets of them."""

from functools import partial

import numpy as np

import ddcnn
from ddcnn.data import Dataset, Entry

RATE = 2000
TONES = {"healthy": 0, "rub": 330, "whine": 710}
BEARING = ddcnn.Bearing(bpfi=5.4152, bpfo=3.5848, bsf=2.3568, ftf=0.3983)


def hum(hertz, seed, seconds=6, rate=RATE, level=1.0, channels=1, **known):
    """Noise on every channel and, unless `hertz` is 0, a tone on the last."""
    rng = np.random.default_rng([seed, int(hertz)])
    samples = rng.normal(size=(channels, round(seconds * rate)))
    if hertz:
        samples[-1] += 1.5 * np.sin(
            2 * np.pi * (hertz * np.arange(samples.shape[1]) / rate + rng.random())
        )
    return ddcnn.Recording(level * samples, rate, **known)


def knock(order, seed, seconds=4, rpm=1500, resonance=2900, level=1.0, rate=8000):
    """Noise and, unless `order` is 0, impacts at that shaft order that ring a resonance."""
    rng = np.random.default_rng([seed, int(order * 100)])
    time = np.arange(seconds * rate) / rate
    samples = rng.normal(size=len(time))
    if order:
        since = (time + rng.random()) % (60 / rpm / order)
        samples += 8 * np.exp(-900 * since) * np.sin(2 * np.pi * resonance * since)
    return ddcnn.Recording(level * samples, rate, rpm=rpm, bearing=BEARING)


def dataset(rows):
    """From (label, recording, columns) rows."""
    return Dataset(
        tuple(
            Entry(f"{label}{i}.wav", label, partial(_itself, recording), columns)
            for i, (label, recording, columns) in enumerate(rows)
        )
    )


def _itself(recording):
    return recording


def hums(labels=TONES, repeats=3, grouped=True, **options):
    return dataset(
        (label, hum(TONES[label], k, **options), {"group": f"m{k}"} if grouped else {})
        for label in labels
        for k in range(repeats)
    )


def knocks():
    orders = {"healthy": 0, "inner": BEARING.bpfi, "outer": BEARING.bpfo}
    return dataset(
        (label, knock(order, k, resonance=2500 + 200 * k), {"group": f"m{k}"})
        for label, order in orders.items()
        for k in range(3)
    )
