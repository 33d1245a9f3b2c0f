"""The MQTT connection: samples in, retained state out."""

import json
import logging
import socket
import ssl
import threading
from typing import Any
from urllib.parse import quote

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.reasoncodes import ReasonCode

from ddcnn.errors import InputError
from ddcnn.monitor.config import MachineConfig, MqttConfig
from ddcnn.monitor.inbox import Inbox, Refusal
from ddcnn.monitor.payloads import LARGEST_MESSAGE

log = logging.getLogger(__name__)


class Broker:
    """Reconnects for ever. Each connection subscribes again and publishes every state again."""

    def __init__(self, config: MqttConfig, machines: list[MachineConfig], inbox: Inbox) -> None:
        self._config, self._inbox = config, inbox
        self._port = config.port or (8883 if config.tls else 1883)
        self._name = f"The MQTT broker at {config.host}:{self._port}"
        self.problem: str | None = f"{self._name} has not answered yet."
        self._topics: dict[str, list[str]] = {}
        for machine in machines:
            if machine.topic:
                self._topics.setdefault(machine.topic, []).append(machine.name)
        self._status = f"{config.prefix}/status"
        self._states: dict[str, str] = {}
        self._lock = threading.Lock()
        # A steady id makes the broker end a dead session, and send its will, before the new one.
        client_id = f"{config.prefix}-{socket.gethostname()}"
        self._client = client = Client(CallbackAPIVersion.VERSION2, client_id)
        if config.username:
            password = config.password.get_secret_value() if config.password else None
            client.username_pw_set(config.username, password)
        if config.tls:
            client.tls_set_context(_tls(config))
        client.will_set(self._status, "offline", qos=1, retain=True)
        client.reconnect_delay_set(1, 5)
        client.on_connect, client.on_subscribe = self._connected, self._subscribed
        client.on_connect_fail, client.on_disconnect = self._unreachable, self._disconnected
        client.on_message = self._received

    def start(self) -> None:
        self._client.connect_async(self._config.host, self._port, keepalive=15)
        self._client.loop_start()

    def close(self) -> None:
        self._client.on_disconnect = None
        self._client.publish(self._status, "offline", retain=True)
        self._client.disconnect()
        self._client.loop_stop()

    def announce(self, event: dict[str, Any]) -> None:
        topic = f"{self._config.prefix}/machines/{quote(event['machine'], safe='')}"
        state = {key: value for key, value in event.items() if key not in ("event", "alarm")}
        with self._lock:
            self._states[topic] = json.dumps(state)
            # At QoS 0 nothing queues during an outage, to overwrite a newer state after it.
            self._client.publish(topic, self._states[topic], retain=True)

    def _connected(self, client: Client, _: Any, __: Any, reason: ReasonCode, ___: Any) -> None:
        if reason.is_failure:
            self._report(f"refused the connection: {reason}. Check username and password")
            return
        with self._lock:
            for topic, state in self._states.items():
                client.publish(topic, state, retain=True)
        if self._topics:
            client.subscribe([(topic, 1) for topic in self._topics])
        else:
            self.problem = None
        client.publish(self._status, "online", retain=True)

    def _subscribed(
        self, _: Client, __: Any, ___: int, codes: list[ReasonCode], *rest: Any
    ) -> None:
        refused = [
            topic for topic, code in zip(self._topics, codes, strict=False) if code.is_failure
        ]
        if refused:
            self._report(f"refused the subscription to {', '.join(refused)}")
        else:
            self.problem = None

    def _unreachable(self, *_: Any) -> None:
        untrusted = ", or its certificate is not trusted" if self._config.tls else ""
        self._report(f"cannot be reached{untrusted}")

    def _disconnected(self, *_: Any) -> None:
        if self.problem is None:
            self._report("closed the connection")

    def _report(self, what: str) -> None:
        if (problem := f"{self._name} {what}.") != self.problem:
            log.warning(problem)
        self.problem = problem

    def _received(self, _: Client, __: Any, message: MQTTMessage) -> None:
        content: bytes | Refusal = bytes(message.payload)
        if (size := len(message.payload)) > LARGEST_MESSAGE:
            content = Refusal("oversized", f"A message of {size} bytes is over {LARGEST_MESSAGE}.")
        elif message.retain:
            content = Refusal("repeated", "A retained message is not live, and was skipped.")
        for machine in self._topics.get(message.topic, ()):
            self._inbox.post(machine, content)


def _tls(config: MqttConfig) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cafile=config.ca_file)
        if config.cert_file:
            context.load_cert_chain(config.cert_file, config.key_file, password="")
    except OSError as error:
        raise InputError(
            f"mqtt: cannot load ca_file, cert_file or key_file: {error.strerror}. "
            "They must be PEM files, and the key unencrypted."
        ) from error
    return context
