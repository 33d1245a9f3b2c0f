"""What the sources have delivered and the loop has yet to take, in bounded memory."""

import threading
from collections import Counter, deque
from dataclasses import dataclass

from ddcnn.recording import Recording

BUDGET = 64 << 20  # bytes of waiting messages, over all machines
TURN = 256 << 10  # bytes taken from one machine in a round, so that none starves the others
OVERHEAD = 256  # bytes that even an empty message costs


@dataclass(frozen=True)
class Receipt:
    """How far a file in a watched folder was read. `pieces` is None once it is finished."""

    name: str
    stamp: str  # size and modification time
    digest: str
    pieces: int | None


@dataclass(frozen=True)
class Refusal:
    kind: str
    text: str
    count: int = 1


@dataclass(frozen=True)
class Delivery:
    content: bytes | Recording | Refusal | None
    receipt: Receipt | None = None

    @property
    def size(self) -> int:
        if isinstance(self.content, Recording):
            return OVERHEAD + self.content.samples.nbytes
        return OVERHEAD + (len(self.content) if isinstance(self.content, bytes) else 0)


class Inbox:
    """A queue per machine. Messages cannot wait, so they may be dropped; files wait their turn."""

    def __init__(self, budget: int = BUDGET) -> None:
        self.waiting = 0  # bytes of messages
        self._budget = budget
        self._queues: dict[str, deque[Delivery]] = {}
        self._message_bytes: Counter[str] = Counter()
        self._dropped: Counter[str] = Counter()
        self._taken = threading.Condition()

    def post(self, machine: str, content: bytes | Refusal) -> None:
        """Add a message. Over budget, the machine with most waiting loses its oldest."""
        delivery = Delivery(content)
        with self._taken:
            self._queues.setdefault(machine, deque()).append(delivery)
            self._account(machine, delivery.size)
            while self.waiting > self._budget:
                busiest = max(self._message_bytes, key=self._message_bytes.__getitem__)
                self._account(busiest, -self._queues[busiest].popleft().size)
                self._dropped[busiest] += 1

    def hand(self, machine: str, delivery: Delivery, stop: threading.Event) -> None:
        """Add a piece of a file, once there is room for it."""
        with self._taken:
            queue = self._queues.setdefault(machine, deque())
            while sum(each.size for each in queue) > TURN and not stop.is_set():
                self._taken.wait(0.2)
            queue.append(delivery)

    def take(self) -> list[tuple[str, Delivery]]:
        """A turn's worth from every machine, oldest first, after a count of what it lost."""
        text = "The monitor fell behind and dropped messages."
        with self._taken:
            taken = [
                (machine, Delivery(Refusal("dropped", text, count)))
                for machine, count in self._dropped.items()
            ]
            self._dropped.clear()
            for machine, queue in self._queues.items():
                size = 0
                while queue and size < TURN:
                    size += queue[0].size
                    taken.append((machine, queue.popleft()))
                if machine in self._message_bytes:
                    self._account(machine, -size)
            self._taken.notify_all()
        return taken

    def _account(self, machine: str, size: int) -> None:
        self._message_bytes[machine] += size
        self.waiting += size
