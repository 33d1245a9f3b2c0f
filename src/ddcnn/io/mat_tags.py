"""Check the tags of a MAT file, since SciPy crashes the process on one that it does not know.

The walk takes the elements in the order that SciPy does. Compressed ones have zlib's own checks.
"""

import math
import struct
from typing import BinaryIO

_MATRIX = 14
_VALUES = {1, 2, 3, 4, 5, 6, 7, 9, 12, 13, 16, 17, 18}  # the types of number and of text
_CELL, _STRUCT, _OBJECT, _CHAR, _SPARSE, _FUNCTION, _OPAQUE = 1, 2, 3, 4, 5, 16, 17
_COMPLEX = 0x800


def check(file: BinaryIO) -> None:
    """Raise ValueError or struct.error if a file of version 5 to 7 is damaged."""
    file.seek(126)
    order = "<" if file.read(2) == b"IM" else ">"

    def integers(count: int) -> tuple[int, ...]:
        return struct.unpack(f"{order}{count}I", file.read(4 * count))

    def values(*, keep: bool = False) -> tuple[int, tuple[int, ...]]:
        """Pass one element. Returns its size in bytes and, to `keep`, its integers."""
        small, kind = divmod(integers(1)[0], 1 << 16)
        size, start = small or integers(1)[0], file.tell()
        if kind not in _VALUES:
            raise ValueError(f"unknown data type {kind}")
        kept = integers(min(size // 4, 64)) if keep else ()
        file.seek(start + (4 if small else size + -size % 8))
        return size, kept

    def matrix() -> None:
        flags = integers(4)[2]
        kind, parts, inner = flags & 0xFF, 2 if flags & _COMPLEX else 1, 0
        shape = (1, 1) if kind == _OPAQUE else values(keep=True)[1]
        if not shape:
            raise ValueError("an array has no shape")
        for _ in range({_OBJECT: 2, _OPAQUE: 3}.get(kind, 1)):  # names
            values()
        if kind in (_STRUCT, _OBJECT):
            width = values(keep=True)[1][0]
            inner = math.prod(shape) * (values()[0] // width)
        elif kind in (_CELL, _FUNCTION, _OPAQUE):
            inner = math.prod(shape) if kind == _CELL else 1
        else:
            for _ in range({_CHAR: 1, _SPARSE: 2 + parts}.get(kind, parts)):
                values()
        for _ in range(inner):
            if integers(2)[1]:
                matrix()

    while file.read(1):
        file.seek(-1, 1)
        (kind, size), start = integers(2), file.tell()
        if kind == _MATRIX and size:
            matrix()
        file.seek(start + size)
