"""Velocity RMS and the zones of ISO 20816-3."""

import numpy as np

BAND = 10.0, 1000.0  # Hz
ZONE_LIMITS = {  # A/B, B/C and C/D in mm/s, as publicly quoted
    "1-rigid": (2.3, 4.5, 7.1),
    "1-flexible": (3.5, 7.1, 11.0),
    "2-rigid": (1.4, 2.8, 4.5),
    "2-flexible": (2.3, 4.5, 7.1),
}


def velocity_rms(power: np.ndarray, frequencies: np.ndarray, derivative: int) -> float:
    """RMS velocity within `BAND`, from the power per bin of a signal in SI units.

    `derivative` is 1 for acceleration, 0 for velocity and -1 for displacement.
    """
    inside = (frequencies >= BAND[0]) & (frequencies <= BAND[1])
    return float(
        np.sqrt(np.sum(power[inside] / (2 * np.pi * frequencies[inside]) ** (2 * derivative)))
    )


def zone(millimetres_per_second: float, machine_group: str) -> str:
    return "ABCD"[np.searchsorted(ZONE_LIMITS[machine_group], millimetres_per_second)]
