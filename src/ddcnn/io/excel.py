"""Excel workbooks. The recording is on the one sheet that holds a table of numbers."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import date, datetime, time
from itertools import islice
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import numpy as np
from python_calamine import CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from ddcnn.errors import InputError
from ddcnn.io import layout
from ddcnn.io.layout import Row
from ddcnn.io.source import Options, Source, check_size
from ddcnn.io.table import Batch, Numbered, Table

MAX_UNPACKED = 2**30
MAX_CELLS = 50_000_000
_LEAST_ROWS = 32  # a shorter table beside a longer one is a summary
_STRETCH = 1000  # rows

Sheet = Sequence[Sequence[object]]


@contextmanager
def opened(path: Path, options: Options) -> Iterator[Source]:
    sheets = _sheets(path)
    tables = {}
    for name, rows in sheets.items():
        with suppress(InputError):
            tables[name] = layout.find(map(_row, rows))
    long = [name for name in tables if len(tables[name].sample) >= _LEAST_ROWS]
    if len(long) > 1:
        raise InputError(
            f"Several sheets hold a table of numbers: {', '.join(long)}. "
            "Save each as a file of its own."
        )
    rows = sheets[max(tables or sheets, key=lambda n: len(tables[n].sample) if tables else 0)]
    table = Table.of(layout.find(map(_row, rows)), options)
    if options.rows:
        yield table.row_source(islice(enumerate(map(_row, rows), 1), len(table.layout.above), None))
    else:
        yield table.source(table.batches(_body(rows, table)))


def _body(rows: Sheet, table: Table) -> Numbered:
    """Stretches whose numbers are all stored as numbers go in bulk, and are never made text."""
    repeats = layout.repeated(table.layout.above)
    for first in range(len(table.layout.above), len(rows), _STRETCH):
        part = rows[first : first + _STRETCH]
        columns: list[Any] = []
        for column, own in zip(table.columns, zip(*part, strict=True), strict=True):
            if column.kind != "number":
                columns.append(_row(own))
            elif set(map(type, own)) <= {float, int}:
                columns.append(np.array(own, float))
        tags = set(columns[0]) if table.columns[0].kind != "number" else ()
        if len(columns) < len(table.columns) or any(layout.is_remark([c], repeats) for c in tags):
            yield from enumerate(map(_row, part), first + 1)
        else:
            yield first + 1, Batch(columns, range(first + 1, first + 1 + len(part)))


def cells(path: Path) -> list[Row]:
    """The first sheet with a table on it, as opposed to a column of notes."""
    sheets = [list(map(_row, rows)) for rows in _sheets(path).values()]
    tables = (rows for rows in sheets if sum(sum(map(bool, row)) > 1 for row in rows) > 1)
    return next(tables, sheets[0])


def _sheets(path: Path) -> dict[str, Sheet]:
    _check_limits(path)
    with (
        path.open("rb") as file,
        CalamineWorkbook.from_filelike(file) as book,
    ):
        return {
            sheet.name: book.get_sheet_by_name(sheet.name, load_merged_cells=False).to_python(
                skip_empty_area=False, preserve_errors=True
            )
            for sheet in book.sheets_metadata
            if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
        }


def _check_limits(path: Path) -> None:
    """A sheet is loaded as a full grid, so one stray cell far away can exhaust memory."""
    with ZipFile(path) as archive:
        check_size(sum(m.file_size for m in archive.infolist()), "Unpacked, it", MAX_UNPACKED)
        for member in archive.namelist():
            with archive.open(member) as file:
                corner = re.search(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', file.read(2048))
            if corner:
                width = sum((c - 64) * 26**i for i, c in enumerate(reversed(corner[1])))
                if width * int(corner[2]) > MAX_CELLS:
                    raise InputError(
                        f"A sheet reaches cell {corner[1].decode()}{int(corner[2])}, past the "
                        f"limit of {MAX_CELLS:,} cells. Delete stray cells, or save it as CSV."
                    )


def _row(cells: Sequence[object]) -> Row:
    return [_text(cell) for cell in cells]


def _text(cell: object) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    if isinstance(cell, date) and not isinstance(cell, datetime):
        cell = datetime.combine(cell, time())  # how a time stamp at midnight arrives
    return cell.value if isinstance(cell, CellError) else str(cell)
