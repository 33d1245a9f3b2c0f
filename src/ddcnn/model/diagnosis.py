"""A verdict for each window, and the rule that turns them into a verdict for a recording."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

UNKNOWN = "unknown"
PERSISTS, SPAN = 4, 6  # a state persists when it holds in 4 of 6 windows in a row

Cause = Literal["signal", "stopped", "speed", "novel", "close"]


@dataclass(frozen=True)
class Verdict:
    """What a model says of one window.

    `start` is in seconds of signal. `cause` and `reason` say why the label is unknown, for a
    program and for a person. `novelty` is above 1 for a window unlike anything in training. `level`
    is the RMS over all channels, without their offsets.
    """

    start: float
    label: str
    cause: Cause | None
    reason: str | None
    probabilities: Mapping[str, float]
    novelty: float
    level: float


@dataclass(frozen=True)
class Diagnosis:
    """What a model says of a recording. `shares` is the fraction of windows with each label.

    The probabilities and the novelty are means over the windows that decided the label.
    """

    source: str
    label: str
    cause: Cause | None
    reason: str | None
    probabilities: Mapping[str, float]
    novelty: float
    shares: Mapping[str, float]
    notes: tuple[str, ...]
    windows: tuple[Verdict, ...] = field(repr=False)

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {"windows": [dict(vars(window)) for window in self.windows]}


def persists(holds: Sequence[bool]) -> bool:
    """Whether a state persists anywhere. Where there are too few windows, most must show it."""
    if len(holds) < SPAN:
        return 2 * sum(holds) > len(holds)
    return bool(np.convolve(holds, np.ones(SPAN, int), "valid").max() >= PERSISTS)


def decide(labels: Sequence[str], normal: str | None) -> str | None:
    """The label of a run of windows, or None where they disagree.

    A fault or an unknown that persists outranks the `normal` label, however brief its share.
    """
    counts = Counter(labels)
    for label, _ in counts.most_common():
        if label != normal and persists([each == label for each in labels]):
            return label
    troubled = persists([each != normal for each in labels])
    return normal if not troubled and 2 * counts[normal or ""] > len(labels) else None


def conclude(
    source: str, windows: Sequence[Verdict], normal: str | None, notes: Sequence[str] = ()
) -> Diagnosis:
    """Turn window verdicts into one. A stop decides only where the machine hardly ran."""
    running = [window for window in windows if window.cause != "stopped"]
    voters = running if len(running) >= min(SPAN, len(windows) / 2) else list(windows)
    label = decide([window.label for window in voters], normal)
    deciders = [window for window in voters if label in (window.label, None)]
    cause: Cause | None = "close"
    reason: str | None = "The windows disagree with each other, and no verdict persists."
    if label is not None:
        cause = Counter(window.cause for window in deciders).most_common(1)[0][0]
        reason = next(window.reason for window in deciders if window.cause == cause)
    counts = Counter(window.label for window in windows)
    return Diagnosis(
        source=source,
        label=label or UNKNOWN,
        cause=cause,
        reason=reason,
        probabilities={
            name: sum(window.probabilities[name] for window in deciders) / len(deciders)
            for name in deciders[0].probabilities
        },
        novelty=sum(window.novelty for window in deciders) / len(deciders),
        shares={name: count / len(windows) for name, count in counts.most_common()},
        notes=tuple(notes),
        windows=tuple(windows),
    )
