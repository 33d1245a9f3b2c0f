"""History in SQLite. Writes are gathered in memory, so that a failing disk stops nothing else."""

import json
import logging
import os
import sqlite3
import threading
from collections.abc import Mapping
from dataclasses import astuple, dataclass, field
from importlib.resources import files
from pathlib import Path
from typing import Any

from ddcnn.errors import InputError
from ddcnn.monitor.alarms import Alarm, Vote
from ddcnn.monitor.config import HistoryConfig
from ddcnn.monitor.inbox import Receipt

VERSION = 1
APPLICATION = int.from_bytes(b"DDCN")
HOUR, DAY = 3600, 86400
FINE, COARSE = 1, 600  # seconds a slot: for the last hour, and for the whole history
MOST_UNWRITTEN = 10_000  # alarms, and file receipts, held while the disk refuses them

log = logging.getLogger(__name__)


@dataclass
class Batch:
    """What is yet to be written."""

    alarms: dict[str, Alarm] = field(default_factory=dict)
    receipts: dict[tuple[str, str], tuple[Receipt, float]] = field(default_factory=dict)
    votes: dict[str, list[Vote]] = field(default_factory=dict)
    signals: list[tuple[str, str, bytes]] = field(default_factory=list)  # alarm, about, samples
    trend: list[tuple[float, str, str, float | None, float]] = field(default_factory=list)

    def extend(self, later: "Batch") -> None:
        self.alarms |= later.alarms
        self.receipts |= later.receipts
        self.votes |= later.votes
        self.signals += later.signals
        self.trend += later.trend


class Store:
    def __init__(self, config: HistoryConfig) -> None:
        self.config = config
        self.problem: str | None = None
        self.failures = 0
        self._batch = Batch()
        self._gathering, self._using = threading.Lock(), threading.RLock()
        try:
            self.db = sqlite3.connect(config.path, timeout=0.2, check_same_thread=False)
            self._prepare()
        except sqlite3.Error as error:
            raise InputError(f"Cannot open the history {config.path}: {error}.") from error

    def _prepare(self) -> None:
        if not self._query("SELECT 1 FROM sqlite_master"):
            self.db.executescript(
                f"BEGIN; {files(__package__).joinpath('schema.sql').read_text('utf-8')}"
                f"PRAGMA application_id = {APPLICATION}; PRAGMA user_version = {VERSION}; COMMIT;"
            )
        if self._query("PRAGMA application_id") != [(APPLICATION,)]:
            raise InputError(f"{self.config.path} is not a ddcnn history. Choose another path.")
        if (version := self._query("PRAGMA user_version")[0][0]) > VERSION:
            raise InputError(
                f"{self.config.path} is a history of version {version}, and this ddcnn reads up "
                f"to version {VERSION}. Upgrade ddcnn, or choose another path."
            )

    def add(self, batch: Batch) -> None:
        with self._gathering:
            self._batch.extend(batch)

    def flush(self) -> None:
        """Write what was added. If that fails, alarms and receipts wait for the next try."""
        with self._using:
            with self._gathering:
                batch, self._batch = self._batch, Batch()
            if batch == Batch():
                return
            try:
                self._write_state(batch)
                batch.alarms, batch.receipts, batch.votes = {}, {}, {}
                self._write_bulk(batch)
                self.problem = None
            except sqlite3.Error as error:
                self._fail(error)
                alarms = dict(list(batch.alarms.items())[-MOST_UNWRITTEN:])
                receipts = dict(list(batch.receipts.items())[-MOST_UNWRITTEN:])
                with self._gathering:
                    later, self._batch = self._batch, Batch(alarms, receipts, batch.votes)
                    self._batch.extend(later)

    def _write_state(self, batch: Batch) -> None:
        """One transaction, so that a file is never marked as read without its alarms."""
        alarms = map(astuple, batch.alarms.values())
        receipts = [
            (machine, os.fsencode(name), receipt.stamp, receipt.digest, receipt.pieces, time)
            for (machine, name), (receipt, time) in batch.receipts.items()
        ]
        votes = [(machine, json.dumps(votes)) for machine, votes in batch.votes.items()]
        with self.db:
            self.db.executemany("REPLACE INTO alarms VALUES (?,?,?,?,?,?,?,?,?,?,?)", alarms)
            self.db.executemany("REPLACE INTO files VALUES (?,?,?,?,?,?)", receipts)
            self.db.executemany("REPLACE INTO votes VALUES (?,?)", votes)

    def _write_bulk(self, batch: Batch) -> None:
        with self.db:
            self.db.executemany("INSERT INTO signals VALUES (?,?,?)", batch.signals)
            # Many rows a statement, since each statement has to wait for the interpreter lock.
            for first in range(0, len(batch.trend), 5000):
                rows = batch.trend[first : first + 5000]
                values = ",".join(["(?,?,?,?,?)"] * len(rows))
                self.db.execute(
                    "INSERT INTO trend SELECT step, CAST(column1 / step AS INTEGER), column2, "
                    f"column3, 1, column4, column5 FROM (VALUES {values}), "
                    f"(SELECT {FINE} AS step UNION SELECT {COARSE}) WHERE true "
                    "ON CONFLICT (step, slot, machine, mark) DO UPDATE SET windows = windows + 1, "
                    "novelty = max(novelty, excluded.novelty), level = max(level, excluded.level)",
                    [value for row in rows for value in row],
                )

    def prune(self, now: float, folders: Mapping[str, Path]) -> None:
        """Forget what is too old, and the oldest signals beyond their allowance.

        Open and labelled alarms stay, as do the receipts of files that are still in their folder.
        """
        oldest = now - self.config.days * DAY
        try:
            old = self._query("SELECT machine, name FROM files WHERE time < ?", oldest)
            gone = [
                (machine, name)
                for machine, name in old
                if machine not in folders
                or not os.path.lexists(folders[machine] / os.fsdecode(name))
            ]
            with self._using, self.db:
                run = self.db.execute
                for step, start in (FINE, max(oldest, now - HOUR)), (COARSE, oldest):
                    run("DELETE FROM trend WHERE step = ? AND slot < ?", (step, start // step))
                run("DELETE FROM alarms WHERE cleared < ? AND user_label IS NULL", (oldest,))
                run("DELETE FROM signals WHERE alarm NOT IN (SELECT id FROM alarms)")
                run(
                    "DELETE FROM signals WHERE alarm IN (SELECT id FROM (SELECT id, "
                    "sum(sum(length(samples))) OVER (ORDER BY raised DESC) AS total FROM signals "
                    "JOIN alarms ON id = alarm WHERE user_label IS NULL GROUP BY id) "
                    "WHERE total > ?)",
                    (self.config.signal_megabytes * 1e6,),
                )
                self.db.executemany("DELETE FROM files WHERE machine = ? AND name = ?", gone)
        except sqlite3.Error as error:
            self._fail(error)

    def _fail(self, error: sqlite3.Error) -> None:
        problem = f"History cannot be written: {error}. Alarms still go out."
        if problem != self.problem:
            log.warning(problem)
        self.problem, self.failures = problem, self.failures + 1

    def _query(self, sql: str, *values: Any) -> list[Any]:
        with self._using:
            return self.db.execute(sql, values).fetchall()

    def _alarms(self, where: str, *values: Any) -> dict[str, Alarm]:
        """The stored alarms that match, under every alarm that is yet to be written."""
        with self._using:
            rows = self._query(f"SELECT * FROM alarms WHERE {where}", *values)
            with self._gathering:
                return {row[-1]: Alarm(*row) for row in rows} | self._batch.alarms

    def alarm(self, id: str) -> Alarm | None:
        return self._alarms("id = ?", id).get(id)

    def alarms(self, machine: str, most: int = 50) -> list[Alarm]:
        """A machine's open alarms, then its latest."""
        found = self._alarms(
            "machine = ? ORDER BY cleared IS NULL DESC, raised DESC LIMIT ?", machine, most
        )
        own = [alarm for alarm in found.values() if alarm.machine == machine]
        return sorted(own, key=lambda alarm: (alarm.cleared is not None, -alarm.raised))[:most]

    def labelled(self) -> list[Alarm]:
        found = self._alarms("user_label IS NOT NULL ORDER BY raised")
        return [alarm for alarm in found.values() if alarm.user_label]

    def signal(self, alarm: str) -> list[tuple[str, bytes]]:
        return self._query(
            "SELECT about, samples FROM signals WHERE alarm = ? ORDER BY rowid", alarm
        )

    def kept(self, alarm: str) -> int:
        """How many windows of signal an alarm has."""
        return self._query("SELECT count(*) FROM signals WHERE alarm = ?", alarm)[0][0]

    def receipts(self, machine: str) -> list[Receipt]:
        rows = self._query(
            "SELECT name, stamp, digest, pieces FROM files WHERE machine = ?", machine
        )
        return [Receipt(os.fsdecode(name), *rest) for name, *rest in rows]

    def votes(self, machine: str) -> list[Vote]:
        rows = self._query("SELECT votes FROM votes WHERE machine = ?", machine)
        return [Vote(*vote) for (votes,) in rows for vote in json.loads(votes)]

    def trend(self, machine: str, now: float, seconds: float) -> tuple[int, list[Any]]:
        """The slot length, and rows of time, mark, windows, novelty and level."""
        step = FINE if seconds <= HOUR else COARSE
        return step, self._query(
            "WITH RECURSIVE slots(n) AS (SELECT ? UNION ALL SELECT n + 1 FROM slots WHERE n < ?) "
            "SELECT slot * step, mark, windows, novelty, level FROM slots CROSS JOIN trend "
            "WHERE step = ? AND slot = n AND machine = ?",
            *(int((now - seconds) // step), int(now // step), step, machine),
        )

    def close(self) -> None:
        self.flush()
        with self._using:
            self.db.close()
