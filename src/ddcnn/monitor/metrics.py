"""The monitor's state as Prometheus metrics."""

from collections.abc import Iterator

from prometheus_client import CollectorRegistry, Metric, ProcessCollector, generate_latest
from prometheus_client.core import CounterMetricFamily as Counter
from prometheus_client.core import GaugeMetricFamily as Gauge
from prometheus_client.registry import Collector

from ddcnn.monitor.alarms import STATES
from ddcnn.monitor.broker import Broker
from ddcnn.monitor.fleet import Fleet
from ddcnn.monitor.machine import PROBLEMS
from ddcnn.monitor.webhook import Webhook


class Metrics(Collector):
    def __init__(self, fleet: Fleet, broker: Broker | None, webhook: Webhook | None) -> None:
        self._fleet, self._broker, self._webhook = fleet, broker, webhook
        self._registry = CollectorRegistry()
        self._registry.register(self)
        self._registry.register(fleet.delays)
        ProcessCollector(namespace="ddcnn", registry=self._registry)

    def render(self) -> bytes:
        return generate_latest(self._registry)

    def collect(self) -> Iterator[Metric]:
        yield from self._machines()
        store, inbox = self._fleet.store, self._fleet.inbox
        yield Gauge("ddcnn_waiting_bytes", "Messages yet to be judged.", inbox.waiting)
        yield Counter("ddcnn_history_failures", "Writes that the disk refused.", store.failures)
        if self._broker:
            yield Gauge("ddcnn_mqtt_connected", "1 while subscribed.", self._broker.problem is None)
        if self._webhook:
            posts = Counter("ddcnn_webhook_events", "Events by outcome.", labels=["outcome"])
            for outcome, count in self._webhook.counts.items():
                posts.add_metric([outcome], count)
            yield posts

    def _machines(self) -> list[Metric]:
        state = Gauge("ddcnn_state", "1 for the machine's state.", labels=["machine", "state"])
        alarm = Gauge(
            "ddcnn_alarm",
            "1 for an open alarm.",
            labels=["machine", "kind", "label", "acknowledged"],
        )
        novelty = Gauge("ddcnn_novelty", "Above 1 is unlike training.", labels=["machine"])
        level = Gauge("ddcnn_level", "RMS, in the model's unit.", labels=["machine"])
        seen = Gauge("ddcnn_last_window_timestamp_seconds", "Latest verdict.", labels=["machine"])
        blocks = Counter("ddcnn_blocks", "Blocks accepted.", labels=["machine"])
        windows = Counter("ddcnn_windows", "Windows judged.", labels=["machine"])
        problems = Counter("ddcnn_input_problems", "Input not used.", labels=["machine", "kind"])
        with self._fleet.lock:
            for name, machine in self._fleet.machines.items():
                current = machine.finding.state
                for each in STATES:
                    state.add_metric([name, each], each == current)
                for open_ in machine.watch.open.values():
                    acknowledged = "true" if open_.acknowledged else "false"
                    alarm.add_metric([name, open_.kind, open_.label, acknowledged], 1)
                latest = (novelty, machine.novelty), (level, machine.level), (seen, machine.seen)
                for gauge, value in latest:
                    if value is not None:
                        gauge.add_metric([name], value)
                blocks.add_metric([name], machine.counts["blocks"])
                windows.add_metric([name], machine.counts["windows"])
                for kind in PROBLEMS:
                    problems.add_metric([name, kind], machine.counts[kind])
        return [state, alarm, novelty, level, seen, blocks, windows, problems]
