"""Recordings from the files that instruments write."""

import csv
from collections.abc import Iterator, Sequence
from itertools import groupby
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from ddcnn.errors import InputError
from ddcnn.recording import Bearing, Recording, placeholders

SUFFIXES = {".wav": "wav", ".npy": "npy", ".csv": "text"}


def is_recording(path: str | PathLike[str]) -> bool:
    path = Path(path)
    skipped = path.name.casefold().startswith((".", "~$", "readme", "manifest"))
    return not skipped and path.suffix.lower() in SUFFIXES


def read_cells(path: str | PathLike[str]) -> list[list[str]]:
    try:
        with Path(path).open(encoding="utf-8-sig", newline="") as file:
            return [[cell.strip() for cell in row] for row in csv.reader(file)]
    except (OSError, ValueError) as error:
        raise InputError(f"{path} cannot be read: {error}") from error


def read(
    path: str | PathLike[str],
    *,
    sample_rate: float | None = None,
    channels: Sequence[str | int] | str | None = None,
    unit: str | None = None,
    sensitivity: float | None = None,
    rpm: float | None = None,
    bearing: Bearing | None = None,
    rows: bool = False,
) -> Recording:
    names: Sequence[str] = ()
    try:
        if Path(path).suffix.lower() == ".wav":
            import soundfile

            samples, sample_rate = soundfile.read(path, dtype="float32", always_2d=True)
        elif Path(path).suffix.lower() == ".npy":
            samples = np.atleast_2d(np.load(path))
            samples = samples if len(samples) > samples.shape[1] else samples.T
        else:
            names, *body = read_cells(path)
            samples = np.array(body, dtype=float)
    except (OSError, ValueError, RuntimeError) as error:
        raise InputError(f"{path} cannot be read: {error}") from error
    if sample_rate is None:
        raise InputError(f"{path} states no sample rate. Give sample_rate (--sample-rate).")
    names = names or placeholders(samples.shape[1])
    wanted = channels.split(",") if isinstance(channels, str) else channels or names
    picked = [names.index(str(c)) if c in names else int(c) - 1 for c in wanted]
    return Recording(
        samples.T[picked],
        sample_rate,
        channels=tuple(names[i] for i in picked),
        units=(unit,) * len(picked),
        rpm=rpm,
        bearing=bearing,
        source=str(path),
    )


def stream(path: str | PathLike[str], **options: Any) -> Iterator[Recording]:
    yield read(path, **options)


def read_long(
    path: str | PathLike[str], *, by: Sequence[str], **options: Any
) -> list[tuple[dict[str, str], Recording]]:
    whole = read(path, **options)
    names, *body = read_cells(path)
    kept = [i for i, name in enumerate(whole.channels) if name not in by]
    parts, start = [], 0
    for key, run in groupby(body, lambda row: [row[names.index(name)] for name in by]):
        stop = start + len(list(run))
        part = Recording(
            whole.samples[kept, start:stop],
            whole.sample_rate,
            channels=tuple(whole.channels[i] for i in kept),
            source=str(path),
        )
        parts.append((dict(zip(by, key, strict=True)), part))
        start = stop
    return parts
