"""Watch machines live: sources in, verdicts and alarms out."""

from ddcnn.monitor.service import run
from ddcnn.monitor.simulation import demo

__all__ = ["demo", "run"]
