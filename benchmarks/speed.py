"""ddcnn's speed beside its peers', in one run, as a Markdown table.

    python benchmarks/speed.py DATA [--part network|model|files|commands|memory]...

The contenders take turns, and each one's best turn counts, so that warm-up does not.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import peers
from files import BARE, WRITERS, write_huge
from tasks import windows

import ddcnn

DDCNN = sys.executable, "-m", "ddcnn"


def seconds(*contenders, turns=3):
    def once(run):
        began = time.perf_counter()
        run()
        return time.perf_counter() - began

    return np.min([[once(run) for run in contenders] for _ in range(turns)], axis=0)


def race(work, ours, theirs, turns=3):
    """`theirs` maps a name to each peer or setting. The fastest of them is the one compared."""
    own, *others = seconds(ours, *theirs.values(), turns=turns)
    best, name = min(zip(others, theirs, strict=True))
    print(f"| {work} | {own:.3g} s | {name}: {best:.3g} s | {best / own:.2f}× |", flush=True)


def alone(work, run, turns=2):
    print(f"| {work} | {seconds(run, turns=turns)[0]:.3g} s | | |", flush=True)


def process(*command):
    """Run a command, and return its peak memory in MB."""
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    with subprocess.Popen([*map(str, command)], **quiet) as child:
        complaints = child.stderr.read()
        _, status, usage = os.wait4(child.pid, 0)
    if status:
        raise RuntimeError(complaints.decode())
    return usage.ru_maxrss / 1024


def network(data, scratch):
    from keras_table1 import build

    from ddcnn.training.network import Frames, Trainer
    from ddcnn.training.options import Options

    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(8192, 1, 80)).astype(np.float32), rng.integers(5, size=8192)
    steps_last = x.reshape(-1, 80, 1)

    def keras(steps=16, xla=False):
        model = build()
        loss = "sparse_categorical_crossentropy"
        model.compile("adam", loss, steps_per_execution=steps, jit_compile=xla)
        return model

    for batch in (32, 128, 256):  # XLA trains this network several times slower on a CPU
        trainer = Trainer(
            Frames(x, y, np.arange(len(x))), ("cnn", "dnn"), Options(batch_size=batch)
        )
        fits = {
            f"Keras, steps_per_execution {n}": partial(
                keras(n).fit, steps_last, y, batch, verbose=0
            )
            for n in (1, 16)
        }
        race(f"Train Table 1 on 8,192 frames, batch {batch}", partial(trainer.run, x, y), fits)
    predictor = trainer.predictor()
    runs = {
        f"Keras, batch {batch}{', XLA' * xla}": partial(
            keras(16, xla).predict, steps_last, batch, 0
        )
        for batch in (64, 256, 1024)
        for xla in (False, True)
    }
    race("Run Table 1 on 8,192 frames", partial(predictor, x), runs, 5)


def model(data, scratch):
    for name in ("pump", "cwru"):
        manifest = data / name / "manifest.csv"

        def ours(manifest=manifest):
            return ddcnn.train(ddcnn.read_dataset(manifest))

        def theirs(peer, manifest=manifest):
            return peer(*windows(ddcnn.read_dataset(manifest).entries, 1)[::-1])

        race(
            f"Files to a default model, {name}",
            ours,
            {"MiniRocket": partial(theirs, peers.minirocket)},
            2,
        )
        trained, rivals = (
            ours(),
            {each: theirs(peers.PEERS[each]) for each in ("MiniRocket", "forest")},
        )
        pieces = windows(ddcnn.read_dataset(manifest).entries, 1)[1][:200]
        for count, turns in (1, 20), (200, 3):
            whole = replace(pieces[0], samples=np.hstack([each.samples for each in pieces[:count]]))
            others = {each: partial(predict, pieces[:count]) for each, predict in rivals.items()}
            work = f"Diagnose {count} s, {name} ({', '.join(b.name for b in trained.branches)})"
            race(work, partial(trained.diagnose, whole), others, turns)


def files(data, scratch):
    samples = np.random.default_rng(0).normal(size=(4, 200 * 12_000))
    for suffix, write in WRITERS.items():
        for length in 1, 10 if suffix in (".xlsx", ".uff") else 200:
            write(path := scratch / f"{length}{suffix}", samples[:, : 12_000 * length])
            work = f"Read {length} s of 4 channels, {suffix}"
            ours = partial(ddcnn.read, path, sample_rate=12_000)
            if length > 1 and suffix in BARE:
                name, bare = BARE[suffix]
                race(work, ours, {name: partial(bare, path)}, 7)
            else:
                alone(work, ours, 3)


def commands(data, scratch):
    samples = np.random.default_rng(0).normal(size=(1, 12_000 * 600))
    short, long, many = scratch / "short.wav", scratch / "long.wav", scratch / "many"
    WRITERS[".wav"](short, samples[:, :12_000])
    WRITERS[".wav"](long, samples)
    many.mkdir()
    for k in range(10_000):
        WRITERS[".wav"](many / f"{k}.wav", samples[:, 700 * k : 700 * k + 12_000])
    manifest, trained, page = data / "cwru/manifest.csv", scratch / "m.ddcnn", scratch / "r.html"
    known = "--rpm", 1797, "--bearing", "5.4152,3.5848,2.3568,0.3983"
    diagnose = partial(process, *DDCNN, "diagnose", trained, *known)
    alone("`train` on cwru, 1,475 s", partial(process, *DDCNN, "train", manifest, "-o", trained))
    imports = partial(process, sys.executable, "-c", "import numpy, scipy.fft, onnxruntime")
    race("`diagnose` 1 s, whole process", partial(diagnose, short), {"imports alone": imports}, 9)
    for work, run in {
        "`diagnose` 600 s": partial(diagnose, long),
        "`diagnose` 600 s, with a report": partial(diagnose, long, "--report", page),
        "`diagnose` 10,000 files of 1 s": partial(diagnose, many),
        "`analyze` 1 s": partial(process, *DDCNN, "analyze", short, *known),
        "`analyze` 600 s, with a report": partial(
            process, *DDCNN, "analyze", long, *known, "--report", page
        ),
        "`info` on cwru": partial(process, *DDCNN, "info", manifest),
        "`evaluate` on pump": partial(process, *DDCNN, "evaluate", data / "pump/manifest.csv"),
        "`demo`": partial(process, *DDCNN, "demo", "-o", scratch / "demo"),
    }.items():
        alone(work, run, 1)


def memory(data, scratch):
    def measure(work, *arguments):
        began, megabytes = time.perf_counter(), process(*DDCNN, *arguments)
        print(
            f"| {work} | {time.perf_counter() - began:.3g} s, {megabytes:.0f} MB | | |", flush=True
        )

    rng = np.random.default_rng(0)
    for k in range(60):
        (scratch / "hours" / "ab"[k % 2]).mkdir(parents=True, exist_ok=True)
        noise = rng.standard_normal((1, 12_000 * 600), np.float32) * (1 + k % 2)
        WRITERS[".wav"](scratch / "hours" / "ab"[k % 2] / f"{k}.wav", noise)
    measure("`train` on ten hours at 12 kHz", "train", scratch / "hours", "-o", scratch / "h.ddcnn")
    for suffix in (".wav", ".tdms", ".csv"):
        write_huge(huge := scratch / f"huge{suffix}", noise[0], 2 * 10**9)
        measure(
            f"`diagnose` 2 GB, {suffix}",
            "diagnose",
            scratch / "h.ddcnn",
            huge,
            "--sample-rate",
            12_000,
        )
        huge.unlink()


def main():
    parts = {part.__name__: part for part in (memory, commands, files, model, network)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--part", action="append", choices=parts)
    options = parser.parse_args()
    print("| Work | ddcnn | Fastest peer | Peer's time ÷ ddcnn's |\n| --- | --- | --- | --- |")
    for name in options.part or parts:  # memory goes first: a child starts with its parent's peak
        with tempfile.TemporaryDirectory() as scratch:
            parts[name](options.data, Path(scratch))


if __name__ == "__main__":
    main()
