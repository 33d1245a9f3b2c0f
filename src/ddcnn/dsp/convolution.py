"""A short correlation in few multiplications."""

import numpy as np

LONGEST = 150  # the length past which the transforms cost more than they save


def fourier_factors(
    length: int, taps: int, outputs: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Real matrices A, B and C for which C @ ((A @ x) * (B @ kernel)) correlates x with a kernel.

    They are a Fourier transform and its inverse, with each complex product done in three real ones.
    That takes about 1.5 * length products where the direct sum takes outputs * taps, and in a
    layer of many channels only the products are paid for every pair of them.
    """
    bins = np.arange(length // 2 + 1)[:, None]
    turn = np.exp(-2j * np.pi * bins * np.arange(length) / length)
    real = 2 * bins[:, 0] % length == 0  # the bins at zero and at Nyquist
    x, kernel = turn[~real], turn[~real, :taps].conj()
    back = 2 / length * turn[~real, :outputs].conj()
    a = [turn[real].real, x.real + x.imag, x.real, x.imag]
    b = [turn[real, :taps].real, kernel.real, kernel.imag - kernel.real, kernel.real + kernel.imag]
    c = [turn[real, :outputs].real / length, back.real - back.imag, -back.imag, -back.real]
    first, second, third = (np.vstack(rows, dtype=np.float32) for rows in (a, b, c))
    return first, second, third.T.copy()
