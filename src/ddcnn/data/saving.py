"""Write a data set as ordinary files, without touching the user's own."""

import csv
from collections.abc import Mapping, Sequence
from io import BytesIO, StringIO
from pathlib import Path

import numpy as np

from ddcnn.atomic import write_atomically
from ddcnn.errors import InputError


def wav_bytes(signal: np.ndarray, sample_rate: int) -> bytes:
    """One channel as 32-bit floats, which keep their physical scale."""
    from scipy.io import wavfile  # soundfile stamps the time on floats, so no two files are equal

    file = BytesIO()
    wavfile.write(file, sample_rate, signal.astype(np.float32))
    return file.getvalue()


def manifest_bytes(rows: Sequence[Mapping[str, object]]) -> bytes:
    text = StringIO()
    writer = csv.DictWriter(text, list(rows[0]), lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue().encode()


def make_room(folder: Path, files: Mapping[str, bytes]) -> None:
    """Make `folder`, and refuse if a file of one of these names holds something else."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for name, content in files.items():
            if (folder / name).exists() and (folder / name).read_bytes() != content:
                raise InputError(
                    f"{folder / name} exists and holds something else. Move it, or choose another "
                    "folder."
                )
    except OSError as error:
        raise InputError(f"Cannot write to {folder}: {error.strerror}.") from error


def write_new(folder: Path, files: Mapping[str, bytes]) -> None:
    """Write those of `files` that are missing, or none if any would replace a different file."""
    make_room(folder, files)
    for name, content in files.items():
        if not (folder / name).exists():
            write_atomically(folder / name, content)
