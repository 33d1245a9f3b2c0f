"""The parts of the speed benchmark that have no peer. Their signals are simulated."""

import time
from functools import partial

import numpy as np
import soundfile
from files import RATE, WRITERS, write_huge
from timing import command, heading, row, seconds, shown

import ddcnn
from ddcnn import report
from ddcnn.data import PUMP_LABELS, audit, simulate_pump


def _noise_set(folder, count, channels, length):
    """Two labels that differ in level."""
    rng = np.random.default_rng(0)
    for k in range(count):
        (folder / "ab"[k % 2]).mkdir(parents=True, exist_ok=True)
        noise = rng.standard_normal((channels, RATE * length), np.float32) * (1 + k % 2)
        WRITERS[".wav"](folder / "ab"[k % 2] / f"{k}.wav", noise)
    return folder


def large(data, scratch):
    def measure(work, *arguments):
        began, megabytes = time.perf_counter(), command(*arguments)
        row(work, shown(time.perf_counter() - began), f"{megabytes:.0f} MB")

    heading("Command", "Time", "Peak memory")
    model, page = scratch / "m.ddcnn", scratch / "r.html"
    hours = _noise_set(scratch / "hours", 60, 1, 600)
    measure("`train` on ten hours at 12 kHz", "train", hours, "-o", model)
    noise = np.random.default_rng(1).standard_normal(RATE * 600, np.float32)
    for suffix in (".wav", ".tdms", ".csv"):
        write_huge(huge := scratch / f"huge{suffix}", noise, 2 * 10**9)
        measure(f"`diagnose` 2 GB, {suffix}", "diagnose", model, huge, "--sample-rate", RATE)
        huge.unlink()
    many = _noise_set(scratch / "many", 10_000, 1, 1)
    measure(
        "`diagnose` 10,000 files of 1 s, with a report", "diagnose", model, many, "--report", page
    )
    measure("`train` on those", "train", many, "-o", model)
    measure("`evaluate` on those", "evaluate", many)
    measure("`train` on `cwru`, 1,475 s of real signal", "train", data / "cwru", "-o", model)
    measure("`demo`", "demo", "-o", scratch / "demo")


def formats(data, scratch):
    heading("File", "`read`", "`info`", "`analyze`", "`diagnose`")
    model = scratch / "m.ddcnn"
    ddcnn.train(ddcnn.read_dataset(_noise_set(scratch / "set", 4, 4, 5))).save(model)
    samples, rate = np.random.default_rng(0).normal(size=(4, 80 * RATE)), ("--sample-rate", RATE)
    for suffix, write in WRITERS.items():
        times = []
        for length in 1, 80:
            write(path := scratch / f"{length}{suffix}", samples[:, : RATE * length])
            runs = [["info"], ["analyze"], ["diagnose", model]]
            runs = [partial(command, *words, path, *rate) for words in runs]
            times.append(seconds(partial(ddcnn.read, path, sample_rate=RATE), *runs, turns=2))
        row(suffix, *(" / ".join(map(shown, pair)) for pair in zip(*times, strict=True)))


def steps(data, scratch):
    heading("Work", "Python", "Command line")
    tables = [_steps(scratch / str(count), count) for count in (40, 400)]
    for work in tables[0]:
        pairs = zip(*(table[work] for table in tables), strict=True)
        row(work, *(" / ".join(map(shown, pair)) if all(pair) else "" for pair in pairs))


def _steps(scratch, count):
    """Seconds in Python and on the command line, for `count` recordings of ten seconds."""
    folder, saved, page = scratch / "set", scratch / "m.ddcnn", scratch / "r.html"
    for k in range(count):
        label, pump = PUMP_LABELS[k % 5], k // 5 % 4 + 1
        (folder / label / str(pump)).mkdir(parents=True, exist_ok=True)
        one = simulate_pump(label, pump=pump, seconds=10, seed=k)
        soundfile.write(folder / label / f"{pump}/{k}.wav", one.samples.T, 6400, "FLOAT")
    dataset = ddcnn.read_dataset(folder)
    each = [entry.load() for entry in dataset.entries]
    joined = np.hstack([recording.samples for recording in each])
    soundfile.write(file := scratch / "all.wav", joined.T, 6400, "FLOAT")
    whole, network, model = ddcnn.read(file), scratch / "n.ddcnn", ddcnn.train(dataset)
    X, y = joined.reshape(-1, 6400), np.repeat([entry.label for entry in dataset.entries], 10)
    estimator = ddcnn.DdCNNClassifier()
    table = {
        "Read and audit the set": (lambda: audit(ddcnn.read_dataset(folder)), ["info", folder]),
        "Train": (lambda: ddcnn.train(dataset).save(saved), ["train", folder, "-o", saved]),
        "Train `ddcnn`": (
            lambda: ddcnn.train(dataset, "ddcnn"),
            ["train", folder, "--model", "ddcnn", "-o", network],
        ),
        "Train `svm`": (
            lambda: ddcnn.train(dataset, "svm"),
            ["train", folder, "--model", "svm", "-o", scratch / "s.ddcnn"],
        ),
        "Evaluate, with a report": (
            lambda: report.evaluation_page(ddcnn.evaluate(dataset)),
            ["evaluate", folder, "--report", page],
        ),
        "Load a model": (lambda: ddcnn.load(saved), ["info", saved]),
        "Diagnose each file": (lambda: [*map(model.diagnose, each)], ["diagnose", saved, folder]),
        "The same, with a report": (None, ["diagnose", saved, folder, "--report", page]),
        "Diagnose it all as one file": (lambda: model.diagnose(whole), ["diagnose", saved, file]),
        "The same, with `ddcnn`": (
            lambda: ddcnn.load(network).diagnose(whole),
            ["diagnose", network, file],
        ),
        "Analyse that file": (lambda: ddcnn.analyze(whole), ["analyze", file]),
        "Export": (None, ["export", network, "-o", scratch / "n.onnx"]),
        "`DdCNNClassifier.fit`": (lambda: estimator.fit(X, y), None),
        "`DdCNNClassifier.predict`": (lambda: estimator.predict(X), None),
    }
    return {
        work: [
            run and seconds(run, turns=1)[0] for run in (call, words and partial(command, *words))
        ]
        for work, (call, words) in table.items()
    }
