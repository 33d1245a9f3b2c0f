"""MQTT messages: their two formats, and their order."""

import math
import struct
from collections import deque
from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
import pydantic

from ddcnn import units
from ddcnn.errors import InputError
from ddcnn.monitor.config import MachineConfig, explain
from ddcnn.recording import Recording, same_rate

MAGIC = b"DDC1"
HEADER = struct.Struct("<4sIQdf")  # magic, channels, sequence, time, rpm
LARGEST_MESSAGE = 4 << 20
CLOCK_JITTER = 0.5  # seconds by which a block's time may be late without marking a gap

Order = Literal["next", "gap", "repeated", "out_of_order"]
_Channel = Annotated[list[float], pydantic.Field(fail_fast=True)]


class _Json(pydantic.BaseModel, strict=True):
    sequence: Annotated[int, pydantic.Field(ge=0, lt=1 << 64)]
    time: float
    rpm: float | None = None
    sample_rate: float | None = None
    unit: str | None = None
    samples: _Channel | Annotated[list[_Channel], pydantic.Field(fail_fast=True)]


@dataclass(frozen=True)
class Message:
    """`time` is that of the block's first sample, in Unix seconds by the sensor's clock."""

    sequence: int
    time: float
    block: Recording


def decode(payload: bytes, machine: MachineConfig) -> Message:
    """A message as a block of the machine's signal. A speed in the message overrides its own."""
    assert machine.sample_rate is not None
    sequence, time, rpm, samples = (
        _raw(payload) if payload.startswith(MAGIC) else _json(payload, machine)
    )
    if not math.isfinite(time):
        raise InputError("The message's time must be a number of seconds.")
    unit = machine.unit
    if unit and machine.sensitivity:
        samples, unit = samples * (units.factor(unit, "mV") / machine.sensitivity), "g"
    block = Recording(
        samples,
        machine.sample_rate,
        channels=tuple(map(str, machine.channels or ())),
        units=(unit,) * len(samples),
        rpm=machine.rpm if rpm is None or math.isnan(rpm) else rpm,
        bearing=machine.bearing,
        source=f"Message {sequence}",
    )
    return Message(sequence, time, block)


def _raw(payload: bytes) -> tuple[int, float, float | None, np.ndarray]:
    size = len(payload) - HEADER.size
    if size <= 0:
        raise InputError(f"The message has no samples after its {HEADER.size}-byte header.")
    _, channels, sequence, time, rpm = HEADER.unpack_from(payload)
    if not channels or size % (4 * channels):
        raise InputError(f"The message's {size} bytes are not {channels} channels of float32.")
    samples = np.frombuffer(payload, "<f4", offset=HEADER.size)
    return sequence, time, rpm, samples.reshape(-1, channels).T


def _json(payload: bytes, machine: MachineConfig) -> tuple[int, float, float | None, np.ndarray]:
    try:
        body = _Json.model_validate_json(payload)
        with np.errstate(over="ignore"):
            samples = np.array(body.samples, np.float32, ndmin=2)
    except pydantic.ValidationError as error:
        raise InputError(f"The message is not a block of samples. {explain(error)}") from None
    except ValueError:
        raise InputError("The message's channels differ in length.") from None
    if body.sample_rate is not None and not same_rate(body.sample_rate, machine.sample_rate or 0):
        raise InputError(
            f"The message says {body.sample_rate:g} Hz, and the settings say "
            f"{machine.sample_rate:g} Hz."
        )
    if body.unit and machine.unit and units.factor(body.unit[:40], machine.unit) != 1:
        raise InputError(f"The message says {body.unit[:40]}, and the settings {machine.unit}.")
    return body.sequence, body.time, body.rpm, samples


class Sequencer:
    """Tells how each message of one sensor stands to those before it."""

    def __init__(self) -> None:
        self._seen: deque[tuple[int, float]] = deque(maxlen=64)
        self._end = 0.0

    def place(self, message: Message, *, silent: bool = False) -> tuple[Order, int]:
        """Its order, and how many messages were skipped before it.

        A lower number is a restarted sensor if its time is later, or if the machine has gone
        `silent`, as it does when a sensor restarts with its clock set back.
        """
        stamp = message.sequence, message.time
        if stamp in self._seen:
            return "repeated", 0
        order: Order = "gap"
        skipped = 0
        if self._seen:
            sequence, time = self._seen[-1]
            if message.sequence <= sequence and message.time <= time and not silent:
                return "out_of_order", 0
            if message.sequence == sequence + 1 and message.time - self._end <= CLOCK_JITTER:
                order = "next"
            skipped = max(0, message.sequence - sequence - 1)
        self._seen.append(stamp)
        self._end = message.time + message.block.duration
        return order, skipped
