"""Facts that a file states in words: in a preamble, or as variables beside the signal."""

import re

from ddcnn.io.names import SECONDS, SURELY_SECONDS, plain

_HERTZ = {"": 1.0, "hz": 1.0, "khz": 1e3, "mhz": 1e6, "s/s": 1.0, "sa/s": 1.0, "sps": 1.0}
_HERTZ |= {"ks/s": 1e3, "ksa/s": 1e3, "ksps": 1e3, "ms/s": 1e6, "msa/s": 1e6, "samples/s": 1.0}
_RATE = r"sampl(?:e|ing)[ _]?(?:rate|freq(?:uency)?)|abtastrate|f_?s|fsamp|sr|srate|odr"
_INTERVAL = r"sampl(?:e|ing)[ _]?(?:interval|period)|delta[ _]?t|dt|(?:time[ _]?)?increment"


def sample_rate(text: str) -> float | None:
    """In Hz, if the text states just one. A bare "rate" or "frequency" may be the shaft's."""
    rates = {value * _HERTZ[unit] for value, unit in _values(_RATE, text) if unit in _HERTZ}
    if not rates:
        for value, unit in _values(_INTERVAL, text):
            if unit in SECONDS or (not unit and value < SURELY_SECONDS):
                rates.add(float(f"{1 / (value * SECONDS.get(unit, 1)):.9g}"))
    return rates.pop() if len(rates) == 1 else None


def rpm(text: str) -> float | None:
    speeds = {value for value, _ in _values(r"(?:x\d+|shaft[ _]|motor[ _])?rpm", text)}
    speeds |= {value for value, unit in _values("(?:shaft[ _])?speed", text) if unit == "rpm"}
    return speeds.pop() if len(speeds) == 1 else None


def _values(key: str, text: str) -> list[tuple[float, str]]:
    """Each positive number after the key, with its unit: the next word, unless that is a key too.

    A number in groups, such as "12,800", could be two things, and is taken as neither.
    """
    pattern = (
        rf"(?:^|[\t,;#%])\ *(?:{key})(?:[\ _]?[(\[]?(?P<before>[a-zµμ/]+)[)\]]?)?[\t\ :=]+"
        r"(?![1-9]\d{0,2}(?:[,'\u2019]|[^\S\n])\d{3}\b)"
        r"(?P<value>\d++(?:[.,]\d+)?+(?:e[-+]?\d+)?+)(?!\.)"
        r"(?:\t?[^\S\t\n]*[(\[]?(?P<after>[a-zµμ/*×]++)(?!\ *[:=]))?"
    )
    found = [
        (float(match["value"].replace(",", ".")), plain(match["before"] or match["after"] or ""))
        for match in re.finditer(pattern, text, re.IGNORECASE | re.MULTILINE)
    ]
    return [(value, unit) for value, unit in found if value > 0]
