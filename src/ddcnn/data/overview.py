"""What one recording holds, found without keeping it in memory."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from ddcnn.recording import Recording


def overview(blocks: Iterable[Recording]) -> dict[str, Any]:
    """Length, rate, gaps and each channel's range as plain data, with a note of what is amiss."""
    samples, gaps, broken, lows, highs = 0, 0, 0, [], []
    notes: dict[str, None] = {}
    for block in blocks:
        if not samples:
            start = block.start_time
        samples, gaps = samples + block.samples.shape[1], gaps + len(block.gaps)
        broken += block.samples.size - int(np.count_nonzero(np.isfinite(block.samples)))
        lows.append(np.fmin.reduce(block.samples, axis=1))
        highs.append(np.fmax.reduce(block.samples, axis=1))
        notes |= dict.fromkeys(block.notes)
    ranges = [
        [float(f"{v:.6g}") if np.isfinite(v) else None for v in pair]
        for pair in zip(np.fmin.reduce(lows), np.fmax.reduce(highs), strict=True)
    ]
    channels = [
        {"name": name, "unit": unit, "lowest": low, "highest": high}
        for name, unit, (low, high) in zip(block.channels, block.units, ranges, strict=True)
    ]
    flat = [f"Channel {c['name']} is flat." for c in channels if c["lowest"] == c["highest"]]
    return {
        "source": block.source,
        "sample_rate": block.sample_rate,
        "samples": samples,
        "seconds": samples / block.sample_rate,
        "start_time": start and start.isoformat(),
        "gaps": gaps,
        "rpm": block.rpm,
        "channels": channels,
        "notes": [
            *notes,
            *flat,
            *([f"{broken} values are missing or infinite."] if broken else []),
        ],
    }
