"""NumPy's NPY and NPZ files. Nothing is ever unpickled."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from zipfile import ZipFile

import numpy as np

from ddcnn.errors import InputError
from ddcnn.io import arrays
from ddcnn.io.source import Block, Options, Source, check_size


@contextmanager
def opened(path: Path, options: Options) -> Iterator[Source]:
    try:
        source = _archive(path, options) if path.suffix.lower() == ".npz" else _array(path, options)
    except ValueError as error:
        if not any(word in str(error) for word in ("allow_pickle", "Python objects")):
            raise
        raise InputError(
            "It holds pickled Python objects, which are never loaded because they can run code. "
            "Save plain arrays of numbers."
        ) from None
    yield source


def _fields(name: str, array: np.ndarray) -> dict[str, np.ndarray]:
    return {field: array[field] for field in array.dtype.names or ()} or {name: array}


def _archive(path: Path, options: Options) -> Source:
    variables: dict[str, np.ndarray] = {}
    with ZipFile(path) as archive:
        check_size(sum(member.file_size for member in archive.infolist()), "Unpacked, it")
        members = [name for name in archive.namelist() if name.endswith(".npy")]
        for member in members:
            with archive.open(member) as file:
                name = "" if members == ["arr_0.npy"] else member.removesuffix(".npy")
                variables |= _fields(name, np.lib.format.read_array(file, allow_pickle=False))
    return arrays.source(variables, options)


def _array(path: Path, options: Options) -> Source:
    def mapped() -> Source:
        return arrays.source(_fields("", np.lib.format.open_memmap(path, mode="r")), options)

    def blocks(picked: Sequence[int], size: int | None) -> Iterator[Block]:
        if size is None or options.rows:
            yield from source.blocks(picked, None)
            return
        for start in range(0, source.columns[picked[0]].length or 0, size):
            # A new mapping for each block, since the pages of an old one stay resident.
            columns = next(mapped().blocks(picked, None)).columns
            yield Block([np.array(values[start : start + size]) for values in columns])

    source = mapped()
    return replace(source, blocks=blocks)
