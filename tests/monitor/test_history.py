import csv
import io
import sqlite3
import time
import zipfile
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

import ddcnn
from ddcnn.monitor.alarms import Alarm
from ddcnn.monitor.config import HistoryConfig
from ddcnn.monitor.inbox import Receipt
from ddcnn.monitor.payloads import HEADER
from ddcnn.monitor.signals import export
from ddcnn.monitor.store import DAY, Batch, Store


def execute(path, script):
    with closing(sqlite3.connect(path)) as db:
        db.executescript(script)


def test_a_version_1_history_opens(make_fleet, feed, sensor, tmp_path):
    execute(tmp_path / "history.db", Path(__file__).with_name("history-1.sql").read_text())
    fleet = make_fleet()
    assert fleet.machines["Pump"].finding[:2] == ("fault", "clogged")
    assert fleet.store.receipts("Pump") == [Receipt("a.wav", "1 2", "ab", None)]
    assert fleet.store.trend("Pump", 1200, DAY)[1] == [(600, "fault:clogged", 6, 0.5, 0.25)]
    export(fleet.store, file := io.BytesIO())
    assert np.load(io.BytesIO(file.getvalue()))["signals/0a-1"].tolist() == [[1], [2]]
    feed(fleet, sensor("healthy", 4))
    assert [(event["event"], event["alarm"]["id"]) for event in fleet.events] == [("cleared", "0a")]


def test_a_newer_foreign_or_damaged_file_is_refused_untouched(tmp_path):
    newer, foreign, damaged = (tmp_path / name for name in "abc")
    Store(HistoryConfig(path=newer)).close()
    execute(newer, "PRAGMA user_version = 2")
    execute(foreign, "CREATE TABLE orders (id)")
    damaged.write_text("not a database " * 100)
    for path, message in (newer, "version 2"), (foreign, "not a ddcnn"), (damaged, "Cannot open"):
        before = path.read_bytes()
        with pytest.raises(ddcnn.InputError, match=message):
            Store(HistoryConfig(path=path))
        assert path.read_bytes() == before


def test_retention_is_bounded_and_spares_what_is_open_or_labelled(tmp_path):
    now = 100 * DAY
    store = Store(HistoryConfig(path=tmp_path / "h.db", days=2, signal_megabytes=0.002))
    alarms = {
        "old": {"raised": 0, "cleared": 1},
        "labelled": {"raised": 0, "cleared": 1, "user_label": "x"},
        "open": {"raised": 0},
        "recent": {"raised": now - 9, "cleared": now},
        "latest": {"raised": now},
    }
    (tmp_path / "here.wav").touch()
    store.add(
        Batch(
            {id: Alarm("A", "fault", "a", "", "", id=id, **times) for id, times in alarms.items()},
            {("A", name): (Receipt(name, "", "", None), 0) for name in ("here.wav", "gone.wav")},
            signals=[(id, "{}", bytes(1000)) for id in alarms],
            trend=[(now - age, "A", "healthy", age, 1) for age in (3 * DAY, DAY, 2, 1)],
        )
    )
    store.flush()
    store.prune(now, {"A": tmp_path})
    kept = {alarm.id: store.kept(alarm.id) for alarm in store.alarms("A")}
    assert kept == {"labelled": 1, "open": 0, "recent": 1, "latest": 1}
    assert [receipt.name for receipt in store.receipts("A")] == ["here.wav"]
    rows = store.db.execute("SELECT step, windows, novelty FROM trend").fetchall()
    assert rows == [(1, 1, 2), (1, 1, 1), (600, 1, DAY), (600, 2, 2)]
    store.close()


def test_a_full_disk_does_not_stop_alarms(make_fleet, feed, sensor):
    fleet = make_fleet()
    store = fleet.store
    store.db.execute("PRAGMA max_page_count = 1")
    for _ in range(20):  # more alarms than the pages that exist have room for
        store.add(Batch({(alarm := Alarm("Other", "fault", "a", "x" * 999, "", 0)).id: alarm}))
    (id,) = feed(fleet, sensor("viscous")).watch.open
    assert "disk is full" in store.problem
    assert store.db.execute("SELECT * FROM alarms").fetchall() == []
    fleet.amend(id, acknowledged=time.time())
    feed(fleet, sensor("healthy"))
    assert [event["event"] for event in fleet.events] == ["raised", "acknowledged", "cleared"]
    store.db.execute("PRAGMA max_page_count = 100000")
    store.flush()
    assert store.problem is None
    (alarm,) = make_fleet().store.alarms("Pump")
    assert alarm.id == id and alarm.acknowledged and alarm.cleared


def test_labelled_alarms_become_a_data_set(make_fleet, feed, sensor, tmp_path):
    name = '=../"Pump", 1'
    fleet, sent = make_fleet({"name": name}), {}
    with pytest.raises(ddcnn.InputError, match="nothing to export"):
        export(fleet.store, io.BytesIO())
    for label, found in (
        ("viscous", "blocked, filter"),
        ("wrong supply", "@../supply"),
        ("viscous", None),
    ):
        feed(fleet, sensor("healthy"), name)
        messages = sensor(label, 12)
        (id,) = feed(fleet, messages, name).watch.open
        fleet.amend(id, user_label=found)
        sent[found] = np.frombuffer(b"".join(each[HEADER.size :] for each in messages[:10]), "<f4")
    export(fleet.store, file := io.BytesIO())
    zipfile.ZipFile(file).extractall(tmp_path / "export")
    manifest = tmp_path / "export" / "manifest.csv"
    rows = list(csv.DictReader(manifest.read_text().splitlines()))
    assert [row["label"] for row in rows] == ["blocked, filter", "'@../supply"]
    assert {row["group"] for row in rows} == {f"'{name}"}
    dataset = ddcnn.read_dataset(manifest)
    recording = dataset.entries[0].load()
    assert (recording.sample_rate, recording.units) == (6400, ("g",))
    np.testing.assert_array_equal(recording.samples[0], sent["blocked, filter"])
    assert ddcnn.train(dataset, steps=20).labels == dataset.labels


def test_an_exported_file_never_spans_a_gap(make_fleet, feed, sensor):
    fleet, messages = make_fleet(), sensor("viscous", 8)
    (id,) = feed(fleet, messages[:2] + messages[3:]).watch.open
    fleet.amend(id, user_label="x")
    export(fleet.store, file := io.BytesIO())
    archive = zipfile.ZipFile(file)
    assert [len(np.load(archive.open(name))) / 6400 for name in archive.namelist()[:-1]] == [2, 5]
