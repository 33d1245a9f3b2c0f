"""From the paths that a user gives to a data set, or to recordings to diagnose."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from ddcnn.data.dataset import Dataset
from ddcnn.data.folder import manifest_in, read_folder, recordings_in
from ddcnn.data.long_table import read_long_table
from ddcnn.data.manifest import Row, is_manifest, read_manifest, read_rows
from ddcnn.data.source import Source
from ddcnn.errors import InputError
from ddcnn.io.source import Keywords
from ddcnn.recording import Bearing, Recording

Blocks = Callable[[], Iterator[Recording]]


def read_dataset(
    path: str | Path,
    *,
    label_column: str | None = None,
    group_column: str | None = None,
    sample_rate: float | None = None,
    channels: str | Sequence[str | int] | None = None,
    unit: str | None = None,
    sensitivity: float | None = None,
    rpm: float | None = None,
    bearing: Bearing | None = None,
    rows: bool = False,
) -> Dataset:
    """Describe a manifest, a folder with a subfolder per label, or one long table of samples.

    A long table needs `label_column`. The other keywords are those of `read`, and stand in for
    the cells that a manifest leaves empty.
    """
    path = Path(path)
    options = Keywords(sample_rate, channels, unit, sensitivity, rpm, bearing, rows)
    if not path.exists():
        raise InputError(f"There is no file or folder {path}.")
    if path.is_dir():
        if manifest := manifest_in(path):
            return read_manifest(manifest, options, label_column, group_column)
        if label_column or group_column:
            raise InputError(
                f"{path} is a folder with no manifest, so it has no columns to name. Its "
                "subfolders give the labels and groups."
            )
        return read_folder(path, options)
    if label_column and not is_manifest(path):
        return read_long_table(path, options, label_column, group_column)
    return read_manifest(path, options, label_column, group_column)


def find_recordings(paths: Iterable[str | Path], **keywords: Any) -> list[tuple[str, Blocks]]:
    """A name and a way to read each recording in some files, folders and manifests.

    The keywords are those of `read`. Whatever is wrong with a path raises only when its blocks
    are asked for, so that it does not stop the others.
    """
    options = Keywords(**keywords)
    found = []
    for path in map(Path, paths):
        try:
            found += _find(path, options)
        except InputError as error:
            found.append((str(path), partial(_refuse, str(error))))
    return found


def _find(path: Path, options: Keywords) -> list[tuple[str, Blocks]]:
    found: list[tuple[str, Blocks]]
    if is_manifest(path):
        found = [(row.name, _row_blocks(row, options)) for row in read_rows(path)]
    else:
        files = recordings_in(path) if path.is_dir() else [path]
        found = [(str(file), Source(file.absolute(), options).blocks) for file in files]
    if not found:
        raise InputError(f"{path} holds no recordings.")
    return found


def _row_blocks(row: Row, options: Keywords) -> Blocks:
    try:
        return row.source(options).blocks
    except InputError as error:
        return partial(_refuse, str(error))


def _refuse(message: str) -> Iterator[Recording]:
    raise InputError(message)
