"""Spectra and resampling. Time is on the last axis."""

from functools import lru_cache

import numpy as np
from scipy import fft

TINY = 1e-30  # keeps the logarithm of silence finite


@lru_cache(maxsize=16)
def _taper(length: int) -> np.ndarray:
    """A Tukey window with 5% ramps, scaled so that the squared spectrum sums to the mean square."""
    position = (np.arange(length) + 0.5) / length
    ramp = np.minimum(np.minimum(position, 1 - position) / 0.05, 1)
    taper = np.sin(np.pi / 2 * ramp) ** 2
    return (taper * np.sqrt(2 / (length * np.sum(taper**2)))).astype(np.float32)


def tapered_fft(samples: np.ndarray) -> np.ndarray:
    """One-sided spectrum whose squared magnitudes sum to the signal's mean square.

    Bin k lies at k * sample_rate / n Hz. The taper keeps strong tones out of quiet bands.
    """
    return fft.rfft(samples * _taper(samples.shape[-1]), overwrite_x=True)


@lru_cache(maxsize=64)
def band_edges(n_bins: int, bands: int, *, per_octave: int = 0, least: int = 4) -> np.ndarray:
    """Bin edges of about `bands` equal bands, without DC.

    With `per_octave`, bands narrow towards low frequencies, where shaft harmonics lie close, down
    to `least` bins.
    """
    share = 1 - 2 ** (-1 / per_octave) if per_octave else 1
    edges = [float(n_bins)]
    while True:
        width = max(2, min(n_bins / bands, max(least, edges[-1] * share)))
        if edges[-1] - width < 1 + width / 2:
            return np.array([1, *reversed(edges)]).round().astype(int)
        edges.append(edges[-1] - width)


def band_levels(power: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """The power between each pair of `band_edges`, in dB."""
    # As one long row, for which NumPy lets other threads run. Each spectrum's first sum is its DC.
    firsts = np.arange(0, power.size, power.shape[-1])[:, None] + np.append(0, edges[:-1])
    sums = np.add.reduceat(power.ravel(), firsts.ravel()).reshape(*power.shape[:-1], len(edges))
    return 10 * np.log10(sums[..., 1:] + TINY)


def resample(samples: np.ndarray, length: int) -> np.ndarray:
    """The same span of time in fewer samples, with all above the new Nyquist frequency removed.

    It works on the cosine transform, whose mirrored ends add no step where the signal was cut.
    """
    if samples.shape[-1] == length:
        return samples
    return fft.idct(fft.dct(samples, norm="forward")[..., :length], norm="forward")
