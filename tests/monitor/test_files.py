import csv
import os
import shutil
import threading

import pytest

import ddcnn
from ddcnn.data import simulate_pump
from ddcnn.data.saving import wav_bytes
from ddcnn.monitor.config import read_config
from ddcnn.monitor.files import Folder, pieces
from ddcnn.monitor.inbox import Delivery


def wav(label, seconds=1.5, seed=0):
    return wav_bytes(
        simulate_pump(label, pump=1, seconds=seconds, seed=300 + seed).samples[0], 6400
    )


@pytest.fixture
def watch(make_fleet, quiet_folder):
    """Starts a monitor on the folder. Returns its machine, and a function that polls at a time."""

    def start():
        fleet = make_fleet(quiet_folder | {"settle": 5})
        machine = fleet.machines["Pump"]
        folder = Folder(machine.config, fleet.inbox, fleet.store.receipts("Pump"))

        def poll(*times):
            for now in times:
                folder.poll(now, threading.Event())
                fleet.step()
            return machine.counts["windows"]

        return machine, poll

    return start


def test_a_file_is_read_only_once_it_is_whole_and_still(watch, tmp_path):
    (machine, poll), path, content = watch(), tmp_path / "incoming" / "a.wav", wav("healthy", 4)
    path.with_suffix(".wav.part").write_bytes(content)
    path.write_bytes(content[:30_000])
    assert poll(0, 4) == 0
    path.write_bytes(content[:60_000])
    assert poll(6, 10) == 0 == machine.counts["unreadable"]
    assert poll(20) == 0, "the logger has stalled"
    assert "cut short" in machine.problem["text"]
    path.write_bytes(content)
    assert poll(21, 26, 99) == 4


def test_a_loggers_footer_does_not_hold_a_file_back(watch, tmp_path):
    signal = simulate_pump("healthy", pump=1, seconds=1, seed=300).samples[0]
    rows = [f"{index / 6400:.8f},{value:.6f}" for index, value in enumerate(signal)]
    (tmp_path / "incoming" / "a.csv").write_text("\n".join(["time (s),x", *rows, "END"]))
    assert watch()[1](0, 5) == 1


def test_a_file_is_never_read_twice(watch, tmp_path):
    (_, poll), path = watch(), tmp_path / "incoming" / "a.wav"
    path.write_bytes(wav("healthy"))
    assert poll(0, 5, 10) == 1
    _, poll = watch()
    assert poll(0, 5) == 0
    os.utime(path, (1, 1))
    assert poll(10, 15) == 0
    path.write_bytes(wav("healthy", seed=1))
    assert poll(20, 25) == 1, "new content under an old name"


def test_an_interrupted_file_goes_on_where_it_stopped(make_fleet, quiet_folder, watch, tmp_path):
    (tmp_path / "incoming" / "a.wav").write_bytes(wav("healthy", 8))
    fleet, stop = make_fleet(quiet_folder), threading.Event()
    hand = fleet.inbox.hand
    fleet.inbox.hand = lambda *arguments: (hand(*arguments), stop.set())
    folder = Folder(fleet.machines["Pump"].config, fleet.inbox, [])
    folder.poll(0, stop), folder.poll(5, stop), fleet.step()
    assert fleet.machines["Pump"].counts["windows"] == 5
    assert watch()[1](0, 5) == 3


def test_persistence_carries_across_files_bad_files_and_restarts(watch, tmp_path):
    folder = tmp_path / "incoming"
    for number in range(5, 9):
        (folder / f"{number}.wav").write_bytes(wav("viscous", seed=number))
    (folder / "7b.wav").write_bytes(b"not a sound")
    machine, poll = watch()
    assert (poll(0, 5, 10), machine.counts["unreadable"], machine.watch.open) == (4, 1, {})
    for number in 9, 10:
        (folder / f"{number}.wav").write_bytes(wav("viscous", seed=number))
    machine, poll = watch()
    assert poll(0, 5) == 2
    assert [(a.label, a.source) for a in machine.watch.open.values()] == [("viscous", "10.wav")]


def test_a_folder_that_goes_away_is_reported_and_watched_on(watch, tmp_path):
    machine, poll = watch()
    (tmp_path / "incoming").rmdir()
    assert (poll(0, 1), machine.counts["unreadable"]) == (0, 1)
    (tmp_path / "incoming").mkdir()
    (tmp_path / "incoming" / "a.wav").write_bytes(wav("healthy"))
    assert poll(2, 7) == 1


def test_a_replay_plays_once_then_falls_silent(configure, serve, until, tmp_path):
    (tmp_path / "a.wav").write_bytes(wav("healthy", 1))
    fleet = serve(configure({"topic": None, "replay": "a.wav", "silent_after": 0.3})).fleet
    machine = fleet.machines["Pump"]
    until(lambda: machine.counts["windows"] and machine.finding.state == "silent")
    assert machine.counts["windows"] == 1


def test_one_demo_pump_fails_within_half_a_minute(demo_config, make_fleet):
    config = read_config(demo_config)
    fleet = make_fleet(*({"name": machine.name} for machine in config.machines))
    for machine in config.machines:
        fleet.inbox.hand(machine.name, Delivery(next(pieces(machine.replay, machine, 30))), None)
    fleet.step()
    states = sorted(machine.finding.state for machine in fleet.machines.values())
    assert states == ["fault", "healthy", "healthy", "healthy", "stopped"]
    assert {event["machine"] for event in fleet.events} == {"Cooling pump (simulated)"}


def test_a_bearing_run_to_failure_alarms_in_time(
    shared, configure, serve, quiet_folder, until, tmp_path
):
    with (shared / "data" / "ims" / "manifest.csv").open() as file:
        rows = [
            row | {"path": shared / "data" / "ims" / row["path"]} for row in csv.DictReader(file)
        ]
    with (tmp_path / "early.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(row for row in rows if int(row["snapshot"]) < 250)
    ddcnn.train(ddcnn.read_dataset(tmp_path / "early.csv")).save(tmp_path / "ims.ddcnn")
    config = configure(
        quiet_folder | {"model": "ims.ddcnn", "sample_rate": None, "unit": None, "rpm": 2000}
    )
    orders = ", ".join(f"{name} = {rows[0][name]}" for name in ("bpfi", "bpfo", "bsf", "ftf"))
    config.write_text(f"{config.read_text()}\nbearing = {{ {orders} }}")
    service = serve(config)
    for row in rows:
        shutil.copyfile(row["path"], tmp_path / "incoming" / "next.part")
        (tmp_path / "incoming" / "next.part").rename(tmp_path / "incoming" / row["path"].name)
    until(lambda: service.fleet.machines["Pump"].counts["windows"] == len(rows))
    first = min(int(alarm.source[:3]) for alarm in service.store.alarms("Pump"))
    print("The first alarm is at snapshot", first)
    assert 500 <= first <= 560
