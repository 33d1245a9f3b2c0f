"""Units as instruments spell them, and the factors between them."""

import unicodedata

from ddcnn.errors import InputError

_G = 9.80665
_SIZES = {  # quantity -> spelling -> size in the SI unit
    "acceleration": {
        **dict.fromkeys(["g", "gs", "g's", "gn"], _G),
        **dict.fromkeys(["m/s2", "m/s/s", "ms-2", "m/sec2"], 1.0),
        "mg": _G / 1000,
        "mm/s2": 1e-3,
        "cm/s2": 1e-2,
        "in/s2": 0.0254,
        "ft/s2": 0.3048,
    },
    "velocity": {"m/s": 1.0, "mm/s": 1e-3, "um/s": 1e-6, "in/s": 0.0254, "ips": 0.0254},
    "displacement": {"m": 1.0, "mm": 1e-3, "um": 1e-6, "mil": 2.54e-5, "mils": 2.54e-5},
    "voltage": {"v": 1.0, "volt": 1.0, "volts": 1.0, "mv": 1e-3, "uv": 1e-6},
    "current": {"a": 1.0, "amp": 1.0, "amps": 1.0, "ma": 1e-3},
    "pressure": {"pa": 1.0, "kpa": 1e3, "bar": 1e5, "mbar": 1e2, "psi": 6894.757},
}
_UNITS = {unit: (kind, size) for kind, sizes in _SIZES.items() for unit, size in sizes.items()}


def _lookup(unit: str) -> tuple[str, float]:
    """The quantity and SI size of a unit. An unlisted unit is a quantity of its own."""
    plain = unicodedata.normalize("NFKC", unit).casefold()
    plain = plain.translate(str.maketrans("μ−", "u-", " ^*·()[]"))
    return _UNITS.get(plain, (f"unlisted {plain}", 1.0))


def quantity(unit: str | None) -> str | None:
    """What a unit measures, such as "acceleration"; None for a missing or unlisted unit."""
    kind = _lookup(unit or "")[0]
    return kind if kind in _SIZES else None


def factor(source: str, target: str) -> float:
    """What to multiply a value in `source` by to have it in `target`."""
    (have, size), (want, target_size) = _lookup(source), _lookup(target)
    if have != want:
        hint = " Give the sensor's sensitivity in mV/g." if have == "voltage" else ""
        raise InputError(f"The unit {source} cannot be converted to {target}.{hint}")
    return size / target_size
