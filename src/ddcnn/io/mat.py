"""MATLAB files: versions up to 7 through SciPy, and 7.3, which is HDF5, through h5py."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from ddcnn.io import arrays, mat_tags
from ddcnn.io.source import Options, Source, check_size

Variables = Iterator[tuple[str, np.ndarray]]


@contextmanager
def opened(path: Path, options: Options) -> Iterator[Source]:
    with path.open("rb") as file:
        is_hdf5 = b"\x89HDF" in (file.read(4), file.read(512)[-4:])
    yield arrays.source(dict(_hdf5(path) if is_hdf5 else _classic(path)), options)


def _classic(path: Path) -> Variables:
    import scipy.io

    check_size(path.stat().st_size, "The file")
    with path.open("rb") as file:
        if scipy.io.matlab.matfile_version(file)[0] == 1:
            mat_tags.check(file)
        values = sum(math.prod(shape) for _, shape, _ in scipy.io.whosmat(file))
        check_size(8 * values, "Unpacked, it")
        variables = scipy.io.loadmat(file)
    for name, value in variables.items():
        if not name.startswith("__"):
            yield from _flatten(name, value)


def _flatten(name: str, value: Any) -> Variables:
    """The plain arrays in nested structs and cells, whose elements are numbered from 1."""
    if type(value) is not np.ndarray:  # sparse matrices, function handles and objects
        return
    if not value.dtype.hasobject:
        yield name, value
        return
    for number, item in enumerate(value.ravel(order="F"), 1):
        own = f"{name}.{number}" if value.size > 1 else name
        for field in value.dtype.names or ():
            yield from _flatten(f"{own}.{field}", item[field])
        if not value.dtype.names:
            yield from _flatten(own, item)


def _hdf5(path: Path) -> Variables:
    import h5py

    def datasets(name: str, node: Any) -> Iterator[tuple[str, Any]]:
        if isinstance(node, h5py.Group):
            for key in node:
                if key[0] != "#" and isinstance(node.get(key, getlink=True), h5py.HardLink):
                    yield from datasets(f"{name}.{key}".lstrip("."), node[key])
        elif h5py.check_ref_dtype(node.dtype):
            for number, reference in enumerate(np.ravel(node), 1):
                own = f"{name}.{number}" if node.size > 1 else name
                yield from datasets(own, node.file[reference])
        elif not {"MATLAB_empty", "MATLAB_object_decode"} & set(node.attrs):
            yield name, node

    with h5py.File(path, "r") as file:
        found = dict(datasets("", file))
        check_size(sum(node.nbytes for node in found.values()), "Unpacked, it")
        for name, node in found.items():
            values = np.asarray(node[()]).T  # HDF5 holds MATLAB's axes in reverse
            if node.attrs.get("MATLAB_class") in (b"char", "char"):
                values = np.array("".join(map(chr, values.ravel())))
            elif values.dtype.names == ("real", "imag"):
                values = values["real"] + 1j * values["imag"]
            yield name, values
