"""The paper's three claims, tested on a subset of real recordings, as a Markdown table.

python benchmarks/claims.py DATA [--seeds 3] [--epochs 20] [--folds 2]
"""

import argparse
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
from tasks import by_load

import ddcnn

MODELS = "ddcnn", "cnn", "dnn", "svm"


def first_frames(load, frames):
    whole = load()
    return replace(whole, samples=whole.samples[:, : 80 * frames])


def subsets(data):
    """About 4,000 frames of each set, all at one speed or load."""
    pump, cwru = (
        ddcnn.read_dataset(data / name / "manifest.csv").entries for name in ("pump", "cwru")
    )
    chosen = {"pump": [e for e in pump if e.columns["rpm"] == "1000"], "cwru": by_load(cwru)[1][1]}
    for name, entries in chosen.items():
        cut = [
            replace(e, load=partial(first_frames, e.load, 4000 // len(entries))) for e in entries
        ]
        yield name, ddcnn.Dataset(tuple(cut))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    for name, default in {"--seeds": 3, "--epochs": 20, "--folds": 2}.items():
        parser.add_argument(name, type=int, default=default)
    options = parser.parse_args()
    print("Each cell has the accuracy per frame, its deviation over seeds, and seconds per fold.\n")
    print("| Data | Scaling |", " | ".join(MODELS), "|\n|" + " --- |" * (2 + len(MODELS)))
    for (name, dataset), scaling in product(subsets(options.data), ("unit", "standard")):
        settings = {"scaling": scaling, "epochs": options.epochs, "folds": options.folds}
        runs = [
            ddcnn.evaluate(dataset, MODELS, paper=True, seed=seed, **settings).results
            for seed in range(options.seeds)
        ]
        cells = []
        for model in MODELS:
            scores = [100 * run[model]["per_window"]["scores"]["accuracy"]["value"] for run in runs]
            seconds = np.mean([run[model]["seconds"] for run in runs])
            cells.append(f"{np.mean(scores):.1f} ± {np.std(scores, ddof=1):.1f}%, {seconds:.1f} s")
        print(f"| {name} | {scaling} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
