import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ddcnn.model.diagnosis import Verdict, decide
from ddcnn.monitor.alarms import Watch

WINDOWS = {
    ".": ("ok", None),
    "a": ("a", None),
    "b": ("b", None),
    "?": ("unknown", "novel"),
    "!": ("unknown", "signal"),
    "_": ("unknown", "stopped"),
}


def play(story, watch=None):
    """The watch after a window for each character, and its events as (window, event, what)."""
    watch, events = watch or Watch("Pump", "ok"), []
    for index, mark in enumerate(story):
        label, cause = WINDOWS[mark]
        for event, alarm in watch.see(Verdict(index, label, cause, cause, {}, 0, 0), index):
            events.append((index, event, alarm.label if alarm.kind == "fault" else alarm.kind))
    return watch, events


@pytest.mark.parametrize(
    ("story", "state", "events"),
    [
        ("aaaaa", "starting", []),
        ("......a..a..", "healthy", []),
        ("......aaa", "unsure", []),
        ("......aaaa...", "fault", [(9, "raised", "a")]),
        ("......aaaa....", "healthy", [(9, "raised", "a"), (13, "cleared", "a")]),
        ("......????", "unknown", [(9, "raised", "unknown")]),
        ("......ab?a", "unknown", [(9, "raised", "unknown")]),
        ("......!!!!", "sensor", [(9, "raised", "sensor")]),
        ("......" + "_" * 20, "stopped", []),
        ("aaaaaa______", "stopped", [(5, "raised", "a")]),
        ("aaaaaabbbbaaaabbbb", "fault", [(5, "raised", "a"), (9, "raised", "b")]),
        (
            "!!!!!!aaaa",
            "fault",
            [(5, "raised", "sensor"), (9, "cleared", "sensor"), (9, "raised", "a")],
        ),
    ],
)
def test_alarms_follow_persistence(story, state, events):
    watch, happened = play(story)
    assert (watch.finding.state, happened) == (state, events)


@settings(max_examples=300)
@given(st.text(".ab?!_", max_size=40))
def test_the_state_agrees_with_the_verdict_on_a_file_of_the_last_windows(story):
    watch, _ = play(story)
    labels = [WINDOWS[mark][0] for mark in story if mark != "_"][-6:]
    verdict = decide(labels, "ok") if len(labels) == 6 else None
    if watch.finding.state != "stopped":
        assert (watch.finding.state == "healthy") == (verdict == "ok")
    if verdict == "ok":
        assert not watch.open
    elif verdict:
        assert verdict in [alarm.label for alarm in watch.open.values()]


@given(st.text(".ab?!", max_size=30), st.text(".ab?!", max_size=30))
def test_a_restart_changes_no_alarm(before, after):
    watch, _ = play(before)
    restarted = Watch("Pump", "ok", watch.open.values(), watch.votes)
    assert play(after, restarted)[1] == play(after, watch)[1]


def test_silence_alarms_once_and_is_never_healthy():
    watch, _ = play("......")
    assert len(watch.fall_silent("Nothing.", 7) + watch.fall_silent("Nothing.", 8)) == 1
    assert watch.finding.state == "silent"
    assert play(".", watch)[1] == [(0, "cleared", "silent")]
