"""When alarms rise and clear: the rule for a file's verdict, over a machine's latest windows."""

import secrets
from collections import Counter, deque
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from ddcnn.model.diagnosis import SPAN, UNKNOWN, Verdict, decide, persists

Kind = Literal["fault", "unknown", "sensor", "silent"]
STATES = ("fault", "unknown", "sensor", "silent", "unsure", "starting", "stopped", "healthy")


@dataclass(frozen=True)
class Alarm:
    """Times are Unix seconds. `label` is the model's; `user_label` is what a person found."""

    machine: str
    kind: Kind
    label: str
    reason: str
    source: str  # the file or message that raised it
    raised: float
    cleared: float | None = None
    acknowledged: float | None = None
    notified: float | None = None  # when the webhook took it
    user_label: str | None = None
    id: str = field(default_factory=lambda: secrets.token_hex(6))


class Vote(NamedTuple):
    label: str
    cause: str | None
    reason: str | None


class Finding(NamedTuple):
    state: str
    label: str | None
    reason: str


Event = tuple[str, Alarm]  # "raised", "cleared" or "acknowledged"


def find(votes: list[Vote], healthy: str) -> Finding:
    """What the last SPAN windows of a running machine show."""
    if len(votes) < SPAN:
        return Finding("starting", None, f"A verdict needs {SPAN} windows of a running machine.")
    labels = [vote.label for vote in votes]
    label = decide(labels, healthy)
    if label == healthy:
        return Finding("healthy", label, "")
    if label is None and persists([each != healthy for each in labels]):
        return Finding("unknown", UNKNOWN, "Not healthy, but the windows disagree on why.")
    if label is None:
        return Finding("unsure", None, "Only half of the latest windows are healthy.")
    if label != UNKNOWN:
        return Finding("fault", label, f"Seen in {labels.count(label)} of {SPAN} windows in a row.")
    cause = Counter(vote.cause for vote in votes if vote.label == UNKNOWN).most_common(1)[0][0]
    reason = next(vote.reason for vote in reversed(votes) if vote.cause == cause)
    return Finding("sensor" if cause == "signal" else "unknown", UNKNOWN, reason or "")


class Watch:
    """One machine's open alarms.

    Each kind and label is raised once, and stays open until health persists. So a fault that
    wavers between two labels raises two alarms, not one at every change.
    """

    def __init__(
        self, machine: str, healthy: str, alarms: Iterable[Alarm] = (), votes: Iterable[Vote] = ()
    ) -> None:
        self.machine, self.healthy = machine, healthy
        self.open = {alarm.id: alarm for alarm in alarms}
        self.votes = deque(votes, maxlen=SPAN)
        self._stops: deque[bool] = deque(maxlen=SPAN)
        self._found = Finding("starting", None, "Waiting for the first window.")

    @property
    def finding(self) -> Finding:
        if silence := self._latest("silent"):
            return Finding("silent", None, silence.reason)
        if self._stops and persists(list(self._stops)):
            return Finding("stopped", None, "The machine is not running.")
        held = self._latest("fault") or self._latest("unknown") or self._latest("sensor")
        if held and self._found.state in ("starting", "unsure"):
            return Finding(held.kind, held.label, held.reason)
        return self._found

    def see(self, verdict: Verdict, now: float, source: str = "") -> list[Event]:
        events = self._clear(now, "silent")
        self._stops.append(verdict.cause == "stopped")
        if verdict.cause == "stopped":
            return events
        self.votes.append(Vote(verdict.label, verdict.cause, verdict.reason))
        state, label, reason = self._found = find(list(self.votes), self.healthy)
        if state == "healthy":
            return events + self._clear(now, "fault", "unknown", "sensor")
        agreed = persists([vote.label == label for vote in self.votes])
        if state == "sensor":
            events += self._raise("sensor", UNKNOWN, reason, source, now)
        elif label is not None and (agreed or not self.open):
            kind: Kind = "fault" if state == "fault" else "unknown"
            events += self._clear(now, "sensor") + self._raise(kind, label, reason, source, now)
        return events

    def fall_silent(self, reason: str, now: float) -> list[Event]:
        return self._raise("silent", UNKNOWN, reason, "", now)

    def _latest(self, kind: Kind) -> Alarm | None:
        return next((each for each in reversed(self.open.values()) if each.kind == kind), None)

    def _raise(self, kind: Kind, label: str, reason: str, source: str, now: float) -> list[Event]:
        if any((each.kind, each.label) == (kind, label) for each in self.open.values()):
            return []
        alarm = Alarm(self.machine, kind, label, reason, source, now)
        self.open[alarm.id] = alarm
        return [("raised", alarm)]

    def _clear(self, now: float, *kinds: Kind) -> list[Event]:
        ended = [each for each in self.open.values() if each.kind in kinds]
        return [("cleared", replace(self.open.pop(each.id), cleared=now)) for each in ended]
