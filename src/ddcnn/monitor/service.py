"""Starts the monitor's parts, each on its own thread, and stops them."""

import logging
import signal
import socket
import sqlite3
import sys
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from functools import partial
from pathlib import Path
from typing import Any, Self

import uvicorn

from ddcnn.errors import InputError
from ddcnn.monitor.broker import Broker
from ddcnn.monitor.config import Config, read_config
from ddcnn.monitor.files import Folder, replay
from ddcnn.monitor.fleet import Fleet, load_models
from ddcnn.monitor.metrics import Metrics
from ddcnn.monitor.store import Store
from ddcnn.monitor.web import create_app
from ddcnn.monitor.webhook import Webhook

FLUSH_EVERY, PRUNE_EVERY = 2.0, 60.0


class Service:
    """Runs within a `with` block.

    If any part fails, all stop and the block raises its error: a monitor that has stopped judging
    must not go on showing healthy machines.
    """

    def __init__(self, config: Config, port: int | None = None) -> None:
        self.config, self.stop = config, threading.Event()
        self._port = config.dashboard.port if port is None else port
        self._failures: list[BaseException] = []
        self._threads: list[threading.Thread] = []

    def __enter__(self) -> Self:
        config = self.config
        models = load_models(config.machines)
        with ExitStack() as stack:
            listener = stack.enter_context(self._listen())
            self.store = stack.enter_context(closing(Store(config.history)))
            self.fleet = fleet = Fleet(config.machines, models, self.store)
            self.broker = Broker(config.mqtt, config.machines, fleet.inbox) if config.mqtt else None
            self.webhook = Webhook(config.webhook, self._delivered) if config.webhook else None
            if self.broker:
                fleet.listeners.append(self.broker.announce)
                stack.enter_context(closing(self.broker)).start()
            stack.callback(self._join)
            self._start_webhook()
            self._start_sources()
            self._spawn(fleet.run)
            self._spawn(self._keep_history)
            stack.callback(setattr, self._serve(listener), "should_exit", True)
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()
        if self._failures:
            raise self._failures[0]

    def problems(self) -> list[str]:
        parts = self.broker, self.webhook, self.store
        return [part.problem for part in parts if part and part.problem]

    def _listen(self) -> socket.socket:
        host = self.config.dashboard.host
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        if not 0 <= self._port <= 65535:
            raise InputError(f"The port must be from 0 to 65535, not {self._port}.")
        try:
            listener = socket.create_server((host, self._port), family=family)
        except OSError as error:
            raise InputError(
                f"Cannot serve the dashboard on port {self._port} of {host}: {error.strerror}. "
                "Choose another with --port, or in the [dashboard] table."
            ) from error
        self.address = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        return listener

    def _serve(self, listener: socket.socket) -> uvicorn.Server:
        metrics = Metrics(self.fleet, self.broker, self.webhook)
        app = create_app(self.config.dashboard, self.fleet, metrics, self.problems)
        options = uvicorn.Config(
            app, log_config=None, access_log=False, ws="none", timeout_graceful_shutdown=2
        )
        server = uvicorn.Server(options)
        self._spawn(lambda _: server.run([listener]))
        return server

    def _start_webhook(self) -> None:
        if self.webhook:
            for name, machine in self.fleet.machines.items():
                for alarm in machine.watch.open.values():
                    if not (alarm.notified or alarm.acknowledged):  # the last run ended too soon
                        self.webhook.announce(self.fleet.event("raised", name, alarm))
            self.fleet.listeners.append(self.webhook.announce)
            self._spawn(self.webhook.run)

    def _delivered(self, event: dict[str, Any]) -> None:
        if event["event"] == "raised":
            with suppress(sqlite3.Error):  # at worst, it is posted again after a restart
                self.fleet.amend(event["alarm"]["id"], notified=time.time())

    def _start_sources(self) -> None:
        for each in self.config.machines:
            if each.folder:
                self._spawn(Folder(each, self.fleet.inbox, self.store.receipts(each.name)).watch)
            elif each.replay:
                self._spawn(partial(replay, each, self.fleet.inbox))

    def _keep_history(self, stop: threading.Event) -> None:
        folders = {each.name: each.folder for each in self.config.machines if each.folder}
        due = 0.0
        while not stop.wait(FLUSH_EVERY):
            self.store.flush()
            if time.monotonic() >= due:
                self.store.prune(time.time(), folders)
                due = time.monotonic() + PRUNE_EVERY

    def _spawn(self, work: Callable[[threading.Event], None]) -> None:
        def guarded() -> None:
            try:
                work(self.stop)
            except BaseException as error:
                self._failures.append(error)
                self.stop.set()

        self._threads.append(threading.Thread(target=guarded, daemon=True))
        self._threads[-1].start()

    def _join(self) -> None:
        self.stop.set()
        deadline = time.monotonic() + 15  # a read from a dead network share may never return
        for thread in self._threads:
            thread.join(max(0, deadline - time.monotonic()))


def run(config_path: str | Path, *, port: int | None = None) -> None:
    """Watch the machines that a TOML file lists, until SIGINT or SIGTERM."""
    config = read_config(config_path)
    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%Y-%m-%d %H:%M:%S")
    logging.getLogger("httpx").setLevel(logging.WARNING)  # below this it logs the webhook's URL
    with ExitStack() as stack, suppress(KeyboardInterrupt):
        for number in signal.SIGINT, signal.SIGTERM:
            stack.callback(signal.signal, number, signal.signal(number, signal.default_int_handler))
        service = stack.enter_context(Service(config, port))
        print(f"Dashboard: {service.address}  (Ctrl-C stops)", file=sys.stderr, flush=True)
        while not service.stop.wait(1):
            pass
