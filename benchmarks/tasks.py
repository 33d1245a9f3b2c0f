"""Nine ways of holding out real recordings. docs/benchmarks.md describes the data folder."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

import ddcnn

FAULTS = "inner", "outer", "ball"


@dataclass(frozen=True)
class Task:
    """`folds` turns a data set's entries into a list of (training entries, test entries)."""

    folder: str
    folds: Callable
    figure: str
    window: float = 1.0
    noisy: bool = False

    def split(self, data):
        return self.folds(ddcnn.read_dataset(data / self.folder / "manifest.csv").entries)


def windows(entries, seconds, noise=None):
    """Labels, and recordings of one window each. A generator as `noise` adds it at 0 dB."""
    labels, pieces = [], []
    for entry in entries:
        whole = entry.load()
        length = round(seconds * whole.sample_rate)
        for last in range(length, whole.samples.shape[1] + 1, length):
            samples = whole.samples[:, last - length : last]
            if noise:
                samples = samples + noise.normal(size=samples.shape) * samples.std(1, keepdims=True)
            labels.append(entry.label)
            pieces.append(replace(whole, samples=samples))
    return np.array(labels), pieces


def each_out(key):
    def folds(entries):
        values = [key(entry.columns) for entry in entries]
        pairs = list(zip(entries, values, strict=True))
        return [
            ([e for e, v in pairs if v != out], [e for e, v in pairs if v == out])
            for out in sorted(set(values))
        ]

    return folds


def by_load(entries):
    """The drive end alone, with every fault size a label of its own and every load a group."""
    relabelled = [
        replace(
            entry,
            label=entry.label + entry.columns["size_mil"] * (entry.label != "healthy"),
            columns={**entry.columns, "group": entry.columns["load_hp"]},
        )
        for entry in entries
        if entry.columns["sensor"] == "DE" and entry.columns["faulty_end"] != "FE"
    ]
    return each_out(lambda row: row["load_hp"])(relabelled)


def one_load(entries):
    return [fold[::-1] for fold in by_load(entries)]


def fault_withheld(entries):
    return [
        ([entry for entry in train if entry.columns["fault"] != FAULTS[k % 3]], test)
        for k, (train, test) in enumerate(by_load(entries))
    ]


def new_bearings(entries):
    """After Vieira et al., arXiv 2509.22267: one size of each fault at each end is held out, and
    healthy is learnt from one sensor and tested on the other."""
    folds = []
    for seed, end in product(range(9), ("DE", "FE")):
        rng = np.random.default_rng(seed)
        held = {(*kind, str(rng.choice([7, 14, 21]))) for kind in product(("DE", "FE"), FAULTS)}
        train, test = [], []
        for entry in (each for each in entries if each.columns["faulty_end"] != "none"):
            row = entry.columns
            out = (row["faulty_end"], row["fault"], row["size_mil"]) in held
            if entry.label != "healthy" or (row["sensor"] == end) != out:
                (test if out else train).append(entry)
        folds.append((train, test))
    return folds


def early_life(entries):
    def between(first, last):
        return [entry for entry in entries if first <= int(entry.columns["snapshot"]) < last]

    return [(between(0, 250), between(250, 700))]


TASKS = {
    "pump-repeat": Task("pump", each_out(lambda row: row["repeat"]), "f1"),
    "pump-speed": Task("pump", each_out(lambda row: row["rpm"]), "wrong"),
    "cwru-load": Task("cwru", one_load, "f1"),
    "cwru-noise": Task("cwru", one_load, "f1", noisy=True),
    "cwru-unknown": Task("cwru", fault_withheld, "caught"),
    "hit-rig": Task("hit", each_out(lambda row: row["rig"]), "f1"),
    "fan-speed": Task("fan", each_out(lambda row: int(row["speed_percent"]) // 5 % 4), "f1", 4.0),
    "ims-healthy": Task("ims", early_life, "caught"),
    "cwru-bearing": Task("cwru", new_bearings, "auroc"),
}
