"""A signal with what is known about it, and the bearing under the sensor."""

import math
from dataclasses import KW_ONLY, dataclass, field, fields
from datetime import datetime
from itertools import pairwise
from typing import Any

import numpy as np

from ddcnn.errors import InputError

RATE_TOLERANCE = 0.005  # headers round sample rates


def same_rate(first: float, second: float) -> bool:
    return math.isclose(first, second, rel_tol=RATE_TOLERANCE)


def placeholders(count: int) -> tuple[str, ...]:
    """Names for channels that have none: "#1", "#2" and so on."""
    return tuple(f"#{number}" for number in range(1, count + 1))


def unnamed(channels: tuple[str, ...]) -> bool:
    return all(name[:1] == "#" and name[1:].isdigit() for name in channels)


def positive(name: str, value: Any, *, or_zero: bool = False) -> float:
    """`value` as a finite number above zero, or an error that names it."""
    try:
        number = float(value)
    except (TypeError, ValueError):
        number = math.nan
    if not (0 < number < math.inf or (or_zero and number == 0)):
        wanted = "zero or more" if or_zero else "above zero"
        raise InputError(f"{name} must be a number {wanted}, not {value!r}.")
    return number


@dataclass(frozen=True, kw_only=True)
class Bearing:
    """Fault frequencies as multiples of shaft speed. A ball fault shows at twice `bsf`."""

    bpfi: float
    bpfo: float
    bsf: float
    ftf: float

    def __post_init__(self) -> None:
        for order in fields(self):
            object.__setattr__(self, order.name, positive(order.name, getattr(self, order.name)))

    @classmethod
    def from_geometry(
        cls, *, balls: int, ball_diameter: float, pitch_diameter: float, contact_angle: float = 0.0
    ) -> "Bearing":
        """A bearing whose inner race turns. Diameters share any one unit; degrees for the angle."""
        ratio = positive("ball_diameter", ball_diameter) / positive(
            "pitch_diameter", pitch_diameter
        )
        if ratio >= 1:
            raise InputError("ball_diameter must be less than pitch_diameter.")
        offset = ratio * math.cos(math.radians(contact_angle))
        return cls(
            bpfi=positive("balls", balls) / 2 * (1 + offset),
            bpfo=balls / 2 * (1 - offset),
            bsf=(1 - offset**2) / (2 * ratio),
            ftf=(1 - offset) / 2,
        )


@dataclass(frozen=True, eq=False)
class Recording:
    """Evenly sampled channels, held as float32 of shape (n_channels, n_samples).

    `gaps` holds the index of the first sample after each break in time. `notes` holds what the
    reader has to tell, such as that the file was cut short.
    """

    samples: np.ndarray = field(repr=False)
    sample_rate: float
    _: KW_ONLY
    channels: tuple[str, ...] = ()
    units: tuple[str | None, ...] = ()
    rpm: float | None = None
    bearing: Bearing | None = None
    start_time: datetime | None = None
    gaps: tuple[int, ...] = ()
    source: str = "The recording"
    notes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        samples = np.atleast_2d(self.samples)
        if samples.ndim != 2 or samples.dtype.kind not in "fiu" or not samples.size:
            raise InputError(
                f"{self.source}: samples must be real numbers of shape (n_channels, n_samples), "
                f"not {samples.dtype} of shape {samples.shape}."
            )
        count = len(samples)
        if count > max(samples.shape[1], 1024):
            raise InputError(
                f"{self.source}: samples of shape {samples.shape} would be {count} channels. "
                "Transpose them, to (n_channels, n_samples)."
            )
        if not isinstance(self.bearing, Bearing | None):
            raise InputError(
                f"{self.source}: bearing must be a ddcnn.Bearing, not {self.bearing!r}."
            )
        channels = (self.channels,) if isinstance(self.channels, str) else self.channels
        units = (self.units,) * count if isinstance(self.units, str) else self.units
        settled = {
            "samples": samples.astype(np.float32, copy=False),
            "sample_rate": positive("sample_rate", self.sample_rate),
            "channels": tuple(channels) or placeholders(count),
            "units": tuple(units) or (None,) * count,
            "rpm": None if self.rpm is None else positive("rpm", self.rpm, or_zero=True),
            "gaps": tuple(sorted({int(gap) for gap in self.gaps})),
        }
        for name, value in settled.items():
            object.__setattr__(self, name, value)
        if not len(self.channels) == len(self.units) == count:
            raise InputError(
                f"{self.source}: there are {count} channels of samples, but {len(self.channels)} "
                f"names and {len(self.units)} units. Samples are (n_channels, n_samples)."
            )

    @property
    def duration(self) -> float:
        """Seconds of signal, not counting gaps."""
        return self.samples.shape[1] / self.sample_rate

    @property
    def runs(self) -> list[tuple[int, int]]:
        """The start and stop index of each unbroken stretch."""
        edges = [0, *self.gaps, self.samples.shape[1]]
        return [(start, stop) for start, stop in pairwise(edges) if stop > start]
