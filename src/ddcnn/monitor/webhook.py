"""Events posted to a URL, in order, until it takes them."""

import logging
import threading
from collections import deque
from collections.abc import Callable
from typing import Any

import httpx

from ddcnn.monitor.config import WebhookConfig

MOST_WAITING = 1000
FIRST_WAIT, LONGEST_WAIT = 0.5, 60.0

log = logging.getLogger(__name__)


class Webhook:
    """The URL may hold a secret, so neither it nor an error that might quote it is ever shown."""

    def __init__(self, config: WebhookConfig, delivered: Callable[[dict[str, Any]], None]) -> None:
        self._config, self._delivered = config, delivered
        self._waiting: deque[dict[str, Any]] = deque(maxlen=MOST_WAITING)
        self.problem: str | None = None
        self.counts = dict.fromkeys(["delivered", "retried", "refused", "dropped"], 0)

    def announce(self, event: dict[str, Any]) -> None:
        if event["alarm"] or self._config.states:
            self.counts["dropped"] += len(self._waiting) == MOST_WAITING
            self._waiting.append(event)

    def run(self, stop: threading.Event) -> None:
        with httpx.Client(timeout=10) as client:
            while not stop.wait(0 if self._waiting else 0.1):
                if self._waiting:
                    event, wait = self._waiting.popleft(), FIRST_WAIT
                    while (outcome := self._post(client, event)) == "retried":
                        if stop.wait(wait):
                            return
                        wait = min(2 * wait, LONGEST_WAIT)
                    if outcome == "delivered":
                        self._delivered(event)

    def _post(self, client: httpx.Client, event: dict[str, Any]) -> str:
        token, failure = self._config.token, None
        headers = {"Authorization": f"Bearer {token.get_secret_value()}"} if token else {}
        try:
            url = self._config.url.get_secret_value()
            with client.stream("POST", url, json=event, headers=headers) as response:
                status = response.status_code
            if response.is_success:
                outcome = "delivered"
            else:
                outcome = "retried" if status >= 500 or status in (408, 429) else "refused"
                failure = f"status {status}"
        except (httpx.HTTPError, httpx.InvalidURL, ValueError) as error:
            outcome, failure = "retried", type(error).__name__
        problem = failure and f"The webhook did not take an event: {failure}."
        if problem and problem != self.problem:
            log.warning(problem)
        self.problem = problem
        self.counts[outcome] += 1
        return outcome
