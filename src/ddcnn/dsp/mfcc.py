"""Mel-frequency cepstral coefficients."""

import numpy as np
from scipy import fft

from ddcnn.dsp.spectra import TINY


def mfcc(
    samples: np.ndarray, sample_rate: float, *, segment: int, filters: int, coefficients: int
) -> np.ndarray:
    """Coefficients of half-overlapping Hamming segments, as (..., segments, coefficients).

    The triangular filters are evenly spaced in mel = 2595 log10(1 + f / 700), up to Nyquist.
    """
    segments = np.lib.stride_tricks.sliding_window_view(samples, segment, axis=-1)
    segments = segments[..., :: segment // 2, :] * np.hamming(segment).astype(np.float32)
    power = np.square(np.abs(fft.rfft(segments)))
    mel = np.log1p(fft.rfftfreq(segment, 1 / sample_rate) / 700)
    position = mel / mel[-1] * (filters + 1)
    bank = np.maximum(0, 1 - np.abs(position[:, None] - np.arange(1, filters + 1)))
    return fft.dct(np.log(power @ bank.astype(np.float32) + TINY), norm="ortho")[..., :coefficients]
