"""Labelled recordings, described now and loaded late."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from ddcnn.recording import Recording


@dataclass(frozen=True)
class Entry:
    """One recording of a data set. `columns` holds its manifest row, under lower-case names."""

    name: str
    label: str
    load: Callable[[], Recording] = field(repr=False)
    columns: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Dataset:
    """`unlabelled` counts the rows that were left out for having no label."""

    entries: tuple[Entry, ...]
    source: str = "The data set"
    unlabelled: int = 0

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(sorted({entry.label for entry in self.entries}))
