import math
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from ddcnn.data import simulate_pump
from ddcnn.model import Model
from ddcnn.monitor.inbox import TURN, Inbox


def kinds(fleet):
    return [(event["event"], event["alarm"]["kind"]) for event in fleet.events]


@settings(max_examples=10, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(cuts=st.sets(st.integers(1, 31_999), max_size=30), lost=st.integers(0, 40))
def test_any_chunks_give_the_verdicts_of_the_whole_file(
    make_fleet, feed, sensor, model, cuts, lost
):
    whole = simulate_pump("viscous", pump=2, seconds=5, seed=77)
    edges = [0, *sorted(cuts), 32_000]
    messages = [sensor.message(whole.samples[0, a:b]) for a, b in pairwise(edges)]
    if lost < len(messages) and edges[lost + 1] - edges[lost] < 12_000:
        del messages[lost]
        samples = np.delete(whole.samples, slice(*edges[lost : lost + 2]), axis=1)
        whole = replace(whole, samples=samples, gaps=(edges[lost],))
    expected, judged, judge = model.diagnose(whole).windows, [], Model.judge

    def spy(self, windows):
        judged.extend(verdicts := judge(self, windows))
        return verdicts

    fleet = make_fleet()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Model, "judge", spy)
        feed(fleet, messages)
    assert [(v.start, v.label) for v in judged] == [(v.start, v.label) for v in expected]
    for got, want in zip(judged, expected, strict=True):
        assert got.probabilities == pytest.approx(want.probabilities, abs=1e-5)


def test_machines_judged_in_one_batch_get_their_own_verdicts(make_fleet, feed, sensor):
    fleet = make_fleet({}, {"name": "Other"})
    for message in sensor("viscous"):
        fleet.inbox.post("Other", message)
    assert feed(fleet, sensor("healthy")).finding.state == "healthy"
    assert fleet.machines["Other"].finding[:2] == ("fault", "viscous")


def test_a_stopped_machine_raises_no_alarm_and_a_flat_sensor_does(make_fleet, feed, sensor):
    fleet, noise = make_fleet(), np.random.default_rng(0).normal(0, 0.002, 6 * 6400)
    assert feed(fleet, [*sensor("healthy"), sensor.message(noise)]).finding.state == "stopped"
    assert kinds(fleet) == []
    assert feed(fleet, [sensor.message(np.zeros(6 * 6400))]).finding.state == "sensor"
    assert kinds(fleet) == [("raised", "sensor")]


def test_a_sensor_that_sends_nan_is_not_healthy(make_fleet, feed, sensor):
    fleet = make_fleet()
    machine = feed(fleet, sensor("healthy"))
    feed(fleet, [sensor.message([math.nan] * 10) for _ in range(4)])
    assert (machine.finding.state, machine.counts["unusable"]) == ("sensor", 4)
    assert "NaN" in machine.finding.reason
    assert feed(fleet, sensor("healthy", 1)).finding.state == "healthy"


def test_a_silent_sensor_alarms_until_it_returns(make_fleet, feed, sensor):
    fleet = make_fleet()
    machine = feed(fleet, sensor("healthy"))
    machine.silent_after = 0
    assert feed(fleet, []).finding.state == "silent"
    machine.silent_after = 600
    assert feed(fleet, sensor("healthy", 1)).finding.state == "healthy"
    assert kinds(fleet) == [("raised", "silent"), ("cleared", "silent")]


def test_an_acknowledged_alarm_stays_open_and_is_announced_once(make_fleet, feed, sensor):
    fleet = make_fleet()
    (id,) = feed(fleet, sensor("viscous")).watch.open
    assert fleet.amend(id, acknowledged=1.0) == fleet.amend(id, acknowledged=2.0)
    assert feed(fleet, sensor("viscous")).status()["alarms"][0]["acknowledged"] == 1
    feed(fleet, sensor("healthy"))
    assert [event for event, _ in kinds(fleet)] == ["raised", "acknowledged", "cleared"]
    assert fleet.store.alarm(id).acknowledged == 1


def test_overload_drops_the_flood_reports_it_and_spares_the_rest(make_fleet, feed, sensor):
    fleet = make_fleet({}, {"name": "Flood"})
    fleet.inbox = Inbox(budget=500_000)
    for message in sensor("healthy"):
        fleet.inbox.post("Pump", message)
    for message in sensor("healthy", 60):
        fleet.inbox.post("Flood", message)
        assert fleet.inbox.waiting <= 500_000
    spared, flood = feed(fleet, []).counts, fleet.machines["Flood"].counts
    assert (spared["windows"], spared["dropped"]) == (6, 0)
    assert flood["dropped"] == 60 - flood["windows"] > 40


@given(st.lists(st.tuples(st.sampled_from("abc"), st.integers(0, TURN)), max_size=40))
def test_the_inbox_accounts_for_every_message(posts):
    inbox, counted = Inbox(budget=3 * TURN), 0
    for machine, size in posts:
        inbox.post(machine, bytes(size))
    while taken := inbox.take():
        counted += sum(1 if isinstance(d.content, bytes) else d.content.count for _, d in taken)
    assert (counted, inbox.waiting) == (len(posts), 0)
