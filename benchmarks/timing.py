"""Clocks for the speed benchmark, and the rows of its Markdown tables."""

import os
import subprocess
import sys
import time

import numpy as np


def seconds(*contenders, turns=3):
    """The contenders take turns, and each one's best turn counts, so that warm-up does not."""

    def once(run):
        began = time.perf_counter()
        run()
        return time.perf_counter() - began

    return np.min([[once(run) for run in contenders] for _ in range(turns)], axis=0)


def process(*command):
    """Run a command, and return its peak memory in MB."""
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    with subprocess.Popen([*map(str, command)], **quiet) as child:
        complaints = child.stderr.read()
        _, status, usage = os.wait4(child.pid, 0)
    if status:
        raise RuntimeError(complaints.decode())
    return usage.ru_maxrss / 1024


def command(*arguments):
    return process(sys.executable, "-m", "ddcnn", *arguments)


def shown(seconds):
    return f"{seconds:.3g} s" if seconds >= 0.1 else f"{1000 * seconds:.2g} ms"


def row(*cells):
    print("|", " | ".join(cells), "|", flush=True)


def heading(*cells):
    print()
    row(*cells)
    row(*["---"] * len(cells))
