"""The body of a text file at Polars' speed. Only the lines that are not plain go row by row."""

import io
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import chain, pairwise
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from ddcnn.io.layout import repeated
from ddcnn.io.table import Batch, Numbered, Table

CHUNK_BYTES = 16 * 2**20
MAX_LINE = 32 * 2**20
_SHORTEST_RUN = 32  # plain lines, below which a batch of their own saves no time

Slowly = Callable[[Iterable[io.TextIOBase], int], Numbered]  # texts, and the lines before them


def body(
    path: Path,
    encoding: str,
    separator: str,
    table: Table,
    skip: int,
    lone_cr: bool,
    slowly: Slowly,
) -> Numbered:
    """All that follows the first `skip` lines. `lone_cr` says that a bare CR ends some of them."""
    if encoding == "utf_16" or lone_cr:
        chunks, encoding = _recoded(path, encoding, skip), "utf_8"
    else:
        chunks = _chunks(path, skip)

    def text(chunk: bytes) -> io.TextIOBase:
        return io.TextIOWrapper(io.BytesIO(chunk), encoding, errors="replace", newline="")

    layout, line = table.layout, skip
    dotted = any("." in cell for i in layout.numbers for cell in layout.filled(i))
    for raw in chunks:
        chunk = _squeezed(raw) if separator == " " else raw
        # With a decimal comma, Polars would take a point for one too.
        parsed = None if dotted and layout.decimal_comma else _parse(chunk, separator, table)
        if parsed is None:
            yield from slowly(map(text, chain([raw], chunks)), line)
            return
        frame, odd = parsed
        starts = _line_starts(chunk) if odd.any() else odd[:0]
        for first, last, plain in _runs(odd):
            if plain:
                lines = range(line + first + 1, line + last + 1)
                absent = [[""] * len(lines)] * (len(table.columns) - frame.width)
                yield lines[0], Batch([*frame[first:last].get_columns(), *absent], lines)
            else:
                yield from slowly([text(chunk[starts[first] : starts[last]])], line + first)
        line += frame.height


def _chunks(path: Path, skip: int) -> Iterator[bytes]:
    """Whole lines. Their end is found first, which spares joining it on."""
    with path.open("rb") as file:
        for _ in range(skip):
            file.readline()
        while (start := file.tell()) < (end := path.stat().st_size):
            size = file.seek(min(start + CHUNK_BYTES, end)) + len(file.readline(MAX_LINE)) - start
            file.seek(start)
            yield file.read(size)


def _recoded(path: Path, encoding: str, skip: int) -> Iterator[bytes]:
    """Whole lines in UTF-8, each ending in LF."""
    with path.open(encoding=encoding, errors="replace", newline="") as file:
        while text := file.read(CHUNK_BYTES) + file.readline(MAX_LINE):
            text += file.readline(MAX_LINE) if text.endswith("\r") else ""  # "\r\r\n" is one end
            chunk = text.encode().replace(b"\r\r\n", b"\n").replace(b"\r\n", b"\n")
            *skipped, chunk = chunk.replace(b"\r", b"\n").split(b"\n", skip)
            skip -= len(skipped)
            if chunk:
                yield chunk


def _squeezed(chunk: bytes) -> bytes:
    """Aligned columns with one space between them, and none at the ends of a line."""
    codes = np.frombuffer(chunk, np.uint8)
    kept = codes != 32
    kept[:-1] |= codes[1:] > 32
    return codes[kept].tobytes().replace(b"\n ", b"\n").lstrip(b" ") or chunk


def _parse(chunk: bytes, separator: str, table: Table) -> tuple[pl.DataFrame, np.ndarray] | None:
    """A row for each line, with a mask of those that are not plain. None where that cannot be."""
    kinds = [column.kind for column in table.columns][: table.layout.width]
    settings: dict[str, Any] = {
        "has_header": False,
        "separator": separator,
        "schema": {str(i): pl.Float64 if k == "number" else pl.String for i, k in enumerate(kinds)},
        "decimal_comma": table.layout.decimal_comma,
    }
    with suppress(pl.exceptions.PolarsError):
        frame = pl.read_csv(chunk, **settings)
        odd = _odd(frame, table)
        if frame.height and not odd.any():
            return frame, odd
    if b'"' in chunk or chunk.count(b"\r") != chunk.count(b"\r\n"):  # lines may not be rows
        return None
    lenient: Any = {"extra_columns": "ignore", "missing_columns": "insert", "ignore_errors": True}
    with suppress(pl.exceptions.PolarsError):
        frame = pl.read_csv(chunk, truncate_ragged_lines=True, **lenient, **settings)
        marks = np.flatnonzero(np.frombuffer(chunk, np.uint8) == ord(separator))
        cells = 1 + np.diff(marks.searchsorted(_line_starts(chunk)))
        if len(cells) == frame.height:
            return frame, _odd(frame, table) | (cells > frame.width)
    return None


def _odd(frame: pl.DataFrame, table: Table) -> np.ndarray:
    """The rows that lack a value, or may be remarks."""
    odd = np.zeros(frame.height, bool)
    for series, column in zip(frame, table.columns, strict=False):
        if column.kind != "text" and series.has_nulls():
            odd |= series.is_null().to_numpy()
    if frame.dtypes[0] == pl.String:
        first = frame[:, 0].str.strip_chars()
        remark = first.is_in(repeated(table.layout.above)) | first.str.contains("^[#%]")
        odd |= remark.fill_null(False).to_numpy()
    return odd


def _line_starts(chunk: bytes) -> np.ndarray:
    """And the end of the last line."""
    inner = np.flatnonzero(np.frombuffer(chunk, np.uint8)[:-1] == 10) + 1
    return np.concatenate([[0], inner, [len(chunk)]])


def _runs(odd: np.ndarray) -> list[tuple[int, int, bool]]:
    """The first and last row of each run, and whether it is plain."""
    spans = np.flatnonzero(np.diff(odd, prepend=True, append=True)).reshape(-1, 2)
    spans = spans[np.diff(spans)[:, 0] >= min(_SHORTEST_RUN, len(odd))]
    edges = pairwise([0, *spans.ravel().tolist(), len(odd)])
    return [(first, last, k % 2 == 1) for k, (first, last) in enumerate(edges) if first < last]
