"""The units that bridge sensors report in, and conversions among them.

A general library would read a logger's `C`, `F` and `g` as coulomb, farad and gram.
"""

import math
import re
import unicodedata
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

from app.arrays import FloatArray


class _Unit(NamedTuple):
    quantity: str
    # In the quantity's first unit, a value is (value - zero) * size.
    size: Fraction
    zero: float = 0


_INCH, _POUND, _GRAVITY = Fraction("0.0254"), Fraction("4.4482216152605"), Fraction("9.80665")
_PSI = _POUND / _INCH**2
_SIZES: dict[str, dict[str, Fraction | str]] = {
    "length": {
        "m meter meters metre metres 米 м": "1",
        "km": "1e3",
        "cm 厘米 см": "1e-2",
        "mm millimeter millimeters millimetre millimetres 毫米 мм": "1e-3",
        "μm um micron microns micrometer micrometre 微米 мкм": "1e-6",
        "nm": "1e-9",
        'in inch inches "': _INCH,
        "mil mils": _INCH / 1000,
        "ft foot feet": _INCH * 12,
    },
    "strain": {
        "m/m mm/mm in/in strain ε": "1",
        "mm/m": "1e-3",
        "μm/m um/m με uε μe ue μeps ueps μstrain ustrain microstrain microstrains": "1e-6",
        "μin/in uin/in 微应变": "1e-6",
    },
    "force": {
        "N": "1",
        "mN": "1e-3",
        "daN": "10",
        "kN 千牛 кН": "1e3",
        "MN": "1e6",
        "lbf lb lbs": _POUND,
        "kip kips klbf": _POUND * 1000,
        "kgf": _GRAVITY,
        "tf": _GRAVITY * 1000,
    },
    "moment": {"Nm N·m": "1", "kNm kN·m": "1e3", "MNm": "1e6", "kip-ft kip·ft": _POUND * _INCH * 12_000},
    "pressure": {
        "Pa": "1",
        "hPa mbar": "1e2",
        "kPa kN/m2": "1e3",
        "bar": "1e5",
        "MPa N/mm2 兆帕 МПа": "1e6",
        "GPa": "1e9",
        "psi": _PSI,
        "ksi": _PSI * 1000,
        "psf": _PSI / 144,
        "inHg": "3386.389",
    },
    "acceleration": {
        "m/s2 m/s^2 m/s/s ms-2": "1",
        "cm/s2 cm/s^2 gal": "1e-2",
        "mm/s2 mm/s^2": "1e-3",
        "in/s2 in/s^2": _INCH,
        "ft/s2 ft/s^2": _INCH * 12,
        "g": _GRAVITY,
        "mg": _GRAVITY / 1000,
        "μg ug": _GRAVITY / 10**6,
    },
    "speed": {
        "m/s meters/second ms-1": "1",
        "cm/s": "1e-2",
        "mm/s": "1e-3",
        "km/h kph": Fraction(5, 18),
        "in/s ips": _INCH,
        "ft/s": _INCH * 12,
        "mph": "0.44704",
        "knots": Fraction(1852, 3600),
    },
    "angle": {
        "° deg degree degrees Grad": "1",
        "arcmin": Fraction(1, 60),
        "arcsec": Fraction(1, 3600),
        "mdeg": "1e-3",
        "rad": Fraction(180 / math.pi),
        "mrad": Fraction(180 / math.pi) / 1000,
        "μrad urad": Fraction(180 / math.pi) / 10**6,
    },
    "voltage": {"V volt volts": "1", "mV mvolts millivolts": "1e-3", "μV uV": "1e-6"},
    "current": {"mA": "1", "μA uA": "1e-3", "amp amps": "1e3"},
    "resistance": {"Ω ohm ohms": "1", "kΩ kohm kohms": "1e3"},
    "irradiance": {"W/m2 W/m^2 Wm-2": "1", "kW/m2 kW/m^2": "1e3"},
    "frequency": {"Hz": "1", "mHz": "1e-3", "kHz": "1e3"},
    "percentage": {"% %RH percent pct": "1"},
}
_TEMPERATURES = {
    "°C C degC oC celsius degreesC degreesCelsius GradC 摄氏度 °С": _Unit("temperature", Fraction(1)),
    "°F F degF oF fahrenheit degreesF degreesFahrenheit": _Unit("temperature", Fraction(5, 9), 32),
    "K kelvin": _Unit("temperature", Fraction(1), 273.15),
}
_UNITS = {
    spelling: _Unit(quantity, Fraction(size))
    for quantity, sizes in _SIZES.items()
    for spellings, size in sizes.items()
    for spelling in spellings.split()
} | {spelling: unit for spellings, unit in _TEMPERATURES.items() for spelling in spellings.split()}
# Case is ignored only where it doesn't matter: `KN` is kN, but `mn` could be mN or MN.
_IN_ANY_CASE = {
    spelling.lower(): unit
    for spelling, unit in _UNITS.items()
    if all(unit == other for name, other in _UNITS.items() if name.lower() == spelling.lower())
}
_LOOKALIKES = str.maketrans("˚ɛ⁻−", "°ε--")


def _tidy(unit: str) -> str:
    return re.sub(r"[\s._]", "", unicodedata.normalize("NFKC", unit.translate(_LOOKALIKES)))


@lru_cache(maxsize=1024)
def _find(unit: str) -> _Unit | None:
    spelling = _tidy(unit)
    return _UNITS.get(spelling) or _IN_ANY_CASE.get(spelling.lower())


def is_known(unit: str) -> bool:
    return _find(unit) is not None


def quantity_of(unit: str) -> str | None:
    """Such as `length`."""
    found = _find(unit)
    return found.quantity if found else None


def are_same(one: str, other: str) -> bool:
    if one == other or is_known(one) or is_known(other):
        return _find(one) == _find(other)
    return _tidy(one).lower() == _tidy(other).lower()


def can_convert(source: str, target: str) -> bool:
    old, new = _find(source), _find(target)
    return old.quantity == new.quantity if old and new else are_same(source, target)


def convert(values: FloatArray, source: str, target: str) -> FloatArray:
    """For units that `can_convert`."""
    old, new = _find(source), _find(target)
    if old is None or new is None or old == new:
        return values
    ratio = old.size / new.size
    # Dividing by 1000 gives the nearest double, where multiplying by 0.001 may not.
    return (values - old.zero) * float(ratio.numerator) / float(ratio.denominator) + new.zero
