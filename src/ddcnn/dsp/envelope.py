"""Envelope analysis: how strongly a band of the signal is modulated at each frequency."""

import numpy as np
from scipy import fft

from ddcnn.dsp.spectra import TINY

PAD = 2  # envelope bins per spectrum bin, so that no line is lost between two bins
SLIP = 0.015  # rolling elements slip, which moves fault lines by up to this fraction
HARMONICS = np.arange(1, 4)
_BLOCK = 32  # envelope bins in one step of the noise floor


def envelope_spectrum(spectrum: np.ndarray, low: float, high: float, *, whiten: bool) -> np.ndarray:
    """Power spectrum of the squared envelope of one band, from the signal's one-sided FFT.

    `low` and `high` are fractions of the Nyquist frequency. Bin k lies at k / (PAD * seconds) Hz.
    Whitening keeps the phase alone, which removes the tones of shafts and gears.
    """
    last = spectrum.shape[-1] - 1
    band = spectrum[..., int(low * last) + 1 : int(high * last) + 1]
    size = np.abs(band)
    band = band * (1 / ((size if whiten else size.max(axis=-1, keepdims=True)) + TINY))
    length = fft.next_fast_len(max(band.shape[-1], _BLOCK), real=True)
    envelope = np.square(np.abs(fft.ifft(band, length, norm="ortho", overwrite_x=True)))
    envelope -= envelope.mean(axis=-1, keepdims=True)
    return np.square(np.abs(fft.rfft(envelope, PAD * length)))


def over_floor(power: np.ndarray) -> np.ndarray:
    """A spectrum as a multiple of its local noise floor: a running geometric mean."""
    blocks = power[..., : power.shape[-1] // _BLOCK * _BLOCK].reshape(*power.shape[:-1], -1, _BLOCK)
    level = np.log(blocks + TINY).mean(axis=-1)
    level = np.concatenate([level[..., :1], level, level[..., -1:]], axis=-1)
    level = (level[..., :-2] + level[..., 1:-1] + level[..., 2:]) / 3
    return (blocks * np.exp(-level - np.euler_gamma)[..., None]).reshape(*power.shape[:-1], -1)


def comb_heights(relative: np.ndarray, cycles: np.ndarray) -> np.ndarray:
    """Mean log height of three harmonics of each line, at the slip that suits the line best.

    `relative` is (n, channels, bins) from `over_floor`, and `cycles` is (n, lines): each line's
    frequency times the signal's seconds. Returns (n, channels, lines); noise scores about 1.
    """
    slips = 1 + np.linspace(-SLIP, SLIP, 31)
    teeth = np.rint(PAD * cycles[:, :, None, None] * HARMONICS[:, None] * slips).astype(np.intp)
    heights = at_bins(relative, teeth.reshape(len(teeth), -1))
    return np.log1p(heights).reshape(len(teeth), -1, *teeth.shape[1:]).mean(axis=-2).max(axis=-1)


def at_bins(values: np.ndarray, bins: np.ndarray, *, beyond: float = 1.0) -> np.ndarray:
    """Look up (n, k) bins in every channel of (n, channels, bins), with `beyond` past the end."""
    size = values.shape[-1]
    firsts = size * np.arange(values.shape[0] * values.shape[1]).reshape(*values.shape[:2], 1)
    found = values.reshape(-1).take(firsts + np.minimum(bins, size - 1)[:, None])
    return np.where(bins[:, None] < size, found, np.float32(beyond))


def fault_orders(orders: np.ndarray) -> np.ndarray:
    """From rows of bpfi, bpfo, bsf and ftf to the orders of the lines named in `LINES`."""
    return np.column_stack([orders * [1, 1, 2, 1], np.ones(len(orders))])


LINES = ("inner race", "outer race", "ball", "cage", "shaft")
