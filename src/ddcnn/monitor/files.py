"""Sources that are files: a folder that a logger fills, and the replay of a recording."""

import hashlib
import re
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path

from ddcnn import io
from ddcnn.errors import InputError
from ddcnn.monitor.config import MachineConfig
from ddcnn.monitor.inbox import Delivery, Inbox, Receipt, Refusal
from ddcnn.recording import Recording

FOLDER_PIECE, REPLAY_PIECE = 5.0, 0.25  # seconds of signal


def pieces(path: Path, machine: MachineConfig, seconds: float) -> Iterator[Recording]:
    """A file in short blocks. The first starts with a gap, so no window spans two files."""
    opening: tuple[int, ...] = (0,)
    for block in io.stream(path, **machine.read_options):
        size = max(1, round(seconds * block.sample_rate))
        for first in range(0, block.samples.shape[1], size):
            gaps = tuple(gap - first for gap in block.gaps if first <= gap < first + size)
            samples = block.samples[:, first : first + size]
            yield replace(block, samples=samples, gaps=opening + gaps, source=path.name)
            opening = ()


def replay(machine: MachineConfig, inbox: Inbox, stop: threading.Event) -> None:
    """Deliver a recording at the pace at which it was made."""
    assert machine.replay is not None
    due = time.monotonic()
    try:
        while True:
            for piece in pieces(machine.replay, machine, REPLAY_PIECE):
                due += piece.duration
                if stop.wait(due - time.monotonic()):
                    return
                inbox.hand(machine.name, Delivery(piece), stop)
            if not machine.repeat:
                return
    except Exception as error:
        inbox.hand(machine.name, Delivery(Refusal("unreadable", str(error))), stop)


def _natural(name: str) -> list[str]:
    """A sort key that puts 9.wav before 10.wav."""
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", name)]


class Folder:
    """Reads each recording in a folder once, in name order, after it has stopped changing."""

    def __init__(self, machine: MachineConfig, inbox: Inbox, receipts: list[Receipt]) -> None:
        assert machine.folder is not None
        self._machine, self._folder, self._inbox = machine, machine.folder, inbox
        self._receipts = {receipt.name: receipt for receipt in receipts}
        self._changed: dict[tuple[str, str], float] = {}  # (name, stamp) -> when first seen so
        self._reachable = True

    def watch(self, stop: threading.Event) -> None:
        while not stop.is_set():
            self.poll(time.monotonic(), stop)
            # Listing a folder of years of files must not take the time that verdicts need.
            stop.wait(max(min(1.0, self._machine.settle), len(self._receipts) / 2000))

    def poll(self, now: float, stop: threading.Event) -> None:
        try:
            stamps = self._stamps()
        except OSError as error:
            if self._reachable:
                text = f"Cannot list {self._folder}: {error.strerror}."
                self._inbox.hand(self._machine.name, Delivery(Refusal("unreadable", text)), stop)
            self._reachable = False
            return
        self._reachable = True
        if stamps:  # an empty folder may be a share that is not mounted
            self._receipts = {name: r for name, r in self._receipts.items() if name in stamps}
        self._changed = {
            file: self._changed.get(file, now) for file in stamps.items() if not self._done(*file)
        }
        for name, stamp in sorted(self._changed, key=lambda file: _natural(file[0])):
            if now - self._changed[name, stamp] >= self._machine.settle and not stop.is_set():
                self._read(name, stamp, stop)

    def _stamps(self) -> dict[str, str]:
        stamps = {}
        for path in self._folder.iterdir():
            if io.is_recording(path) and (stamp := _stamp(path)):
                stamps[path.name] = stamp
        return stamps

    def _done(self, name: str, stamp: str) -> bool:
        receipt = self._receipts.get(name)
        return receipt is not None and receipt.stamp == stamp and receipt.pieces is None

    def _read(self, name: str, stamp: str, stop: threading.Event) -> None:
        path, machine = self._folder / name, self._machine
        if _stamp(path) != stamp:  # it changed while the files before it were read
            return
        digest, refusal = "", None
        try:
            with path.open("rb") as file:
                digest = hashlib.file_digest(file, "sha256").hexdigest()
            before = self._receipts.get(name)
            done = before.pieces if before and before.digest == digest else 0
            if done is not None:
                rest = islice(pieces(path, machine, FOLDER_PIECE), done, None)
                for count, piece in enumerate(rest, done + 1):
                    if any(note.startswith("The file is cut short") for note in piece.notes):
                        raise InputError(f"{name} is cut short. It will be read when it changes.")
                    receipt = Receipt(name, stamp, digest, count)
                    self._inbox.hand(machine.name, Delivery(piece, receipt), stop)
                    if stop.is_set():
                        return
        except Exception as error:  # no one file may end the watch
            refusal = Refusal("unreadable", str(error))
        self._receipts[name] = Receipt(name, stamp, digest, None)
        self._inbox.hand(machine.name, Delivery(refusal, self._receipts[name]), stop)


def _stamp(path: Path) -> str | None:
    """A file's size and modification time; None if it is empty or has gone."""
    with suppress(FileNotFoundError):
        status = path.stat()
        if status.st_size:
            return f"{status.st_size} {status.st_mtime_ns}"
    return None
