"""Single numbers that describe a waveform. Time is on the last axis."""

import numpy as np

_HELD = 16  # samples in a row that a live sensor does not repeat


def kurtosis(centred: np.ndarray, rms: np.ndarray) -> np.ndarray:
    """Of a signal with no offset. Gaussian noise has 3."""
    square = _standard(centred, rms)
    square *= square
    return np.vecdot(square, square) / centred.shape[-1]


def skew_and_crest(centred: np.ndarray, rms: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of a signal with no offset."""
    unit = _standard(centred, rms)
    square = np.square(unit)
    return np.vecdot(square, unit) / centred.shape[-1], np.sqrt(square.max(-1))


def _standard(centred: np.ndarray, rms: np.ndarray) -> np.ndarray:
    return centred * (1 / np.maximum(rms, 1e-18))[..., None]


def clipped_share(samples: np.ndarray) -> np.ndarray:
    """The share of samples that repeat the highest or the lowest value."""
    low, high = samples.min(axis=-1, keepdims=True), samples.max(axis=-1, keepdims=True)
    return (_count((samples == low) | (samples == high)) - 2) / samples.shape[-1]


def held_share(samples: np.ndarray) -> np.ndarray:
    """The share of the signal, in blocks of 16 samples, over which the value does not move."""
    blocks = (samples.shape[-1] - 1) // _HELD
    moves = samples[..., 1 : blocks * _HELD + 1] != samples[..., : blocks * _HELD]
    words = np.ascontiguousarray(moves).view(np.uint64)  # eight comparisons in each
    return np.mean((words[..., 0::2] | words[..., 1::2]) == 0, axis=-1)


def _count(mask: np.ndarray) -> np.ndarray:
    return np.bitwise_count(np.packbits(mask, axis=-1)).sum(axis=-1, dtype=np.int32)
