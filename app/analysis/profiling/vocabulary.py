"""The quantities that bridges log, and the words by which channels' names tell of them."""

import math
import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

Role = Literal["response", "temperature", "traffic", "input", "unused"]


@dataclass(frozen=True)
class Meaning:
    role: Role
    # Patterns for whole words, parted by spaces. Those in East Asian scripts are found anywhere in a name.
    words: str
    usual_unit: str | None = None
    # The sizes of readings in that unit.
    usual_sizes: tuple[float, float] = (0, math.inf)
    # In a sentence, if not its own name.
    noun: str | None = None


# Those that say nothing of the structure or its loads, whatever else the name holds.
_OF_THE_LOGGER = {
    "battery": Meaning(
        "unused",
        r"v?batt?\w* supply vsupply vcc vdd vin akku\w* bateria soc charge 电池 电量 供电 電池 배터리",
        noun="a battery",
    ),
    "signal strength": Meaning("unused", r"rssi snr rsrp rsrq csq lqi 信号"),
    "status": Meaning(
        "unused",
        r"status state flags? quality error alarm valid\w* checksum uptime latency 状态 报警",
        noun="a status",
    ),
}
_MEASURED = {
    "temperature": Meaning(
        "temperature",
        r"\w{0,5}temp temper\w+ tmp therm\w* t(air|amb|int|ext|deck|conc|steel)\w* pt100 pt1000 rtd ntc"
        r" \w*temperatur\w* lampotila темп\w* 温度 溫度 气温 気温 온도",
        "°C",
        (0, 45),
    ),
    "humidity": Meaning(
        "unused",
        r"hum humid\w* rh \w*feucht\w* humedad umidita moisture dew\w* 湿度 습도 露点",
        "%",
        (25, 100),
    ),
    "wind": Meaning(
        "unused", r"wind(?!ow)\w* gusts? ws wdir anemo\w* vent vento viento 风速 风向 風速 風向 풍속"
    ),
    "rain": Meaning("unused", r"rain\w* precip\w* regen\w* niederschlag\w* pluie snow\w* 雨量 降水 降雨"),
    "air pressure": Meaning("unused", r"baro\w* bp atmospheric luftdruck 气压 気圧"),
    "sunshine": Meaning(
        "input", r"sun sunshine solar slr \w*radia(tion|nce) pyrano\w* \w*strahlung 辐射 日照 日射 光照"
    ),
    "water level": Meaning("input", r"water reservoir tide tidal river pegel\w* wasserstand 水位 潮位 수위"),
    "traffic": Meaning(
        "traffic",
        r"traffic vehicles? trucks? lorr\w+ axles? wim hgvs? trains? verkehr\w* 车流 车辆 交通 车重",
    ),
    "displacement": Meaning(
        "response",
        r"disp displ\w* deflect\w* defl deform\w* lvdt movement settle\w* sag extens\w* elongation expansion"
        r" heave subsidence offset distance \w*weg \w*verschiebung durchbiegung setzung deplacement"
        r" desplazamiento spostamento fleche прогиб перемещ\w*"
        r" 位移 挠度 撓度 沉降 伸缩 变形 変位 沈下 たわみ 변위 처짐",
        "mm",
        (0.1, 2_000),
    ),
    "crack width": Meaning(
        "response", r"crack\w* riss\w* fissur\w* fisura grieta 裂缝 裂縫 ひび 균열", "mm", (0.01, 100)
    ),
    "tilt": Meaning(
        "response",
        r"tilt\w* inc incl\w* angle rotation pitch roll neigung\w* \w*winkel наклон 倾角 倾斜 转角 傾斜 경사",
        "°",
        (0, 15),
    ),
    "strain": Meaning(
        "response",
        r"\w*strain\w* sg dms \w*dehnung\w* fbg деформ\w* 应变 應變 ひずみ 변형률",
        "µε",
        (1, 10_000),
    ),
    "stress": Meaning("response", r"stress\w* contrainte 应力 応力 응력"),
    "force": Meaning(
        "response",
        r"force frc load loadcell tension reaction \w*kraft fuerza 索力 拉力 反力 轴力 张力 張力 장력",
    ),
    "pressure": Meaning("response", r"pressure press piezo\w* pz\w* uplift \w*druck 压力 渗压 圧力"),
    "seepage": Meaning("response", r"seepage leakage drainage 渗流 渗漏"),
    "frequency": Meaning(
        "response", r"freq\w* \w*frequenz frecuencia частота 频率 基频 頻率 振動数 周波数 진동수", "Hz"
    ),
    "acceleration": Meaning(
        "unused", r"acc accel\w* vibrat(ion|ions) vib velocity beschleunigung\w* 加速度 振动 가속도"
    ),
    "damping": Meaning("unused", r"damping dampfung 阻尼"),
    "mode shape": Meaning("unused", r"mac", noun="a mode shape's match"),
}
# Only where the name says nothing else: `traffic_count` is traffic.
_OTHERWISE = {
    "counter": Meaning(
        "unused", r"count counter cnt seq sequence index idx packets? samples id 序号 计数", noun="a counter"
    ),
    "position": Meaning(
        "unused", r"lat latitude lon lng longitude satellites 经度 纬度", noun="a place on the map"
    ),
    "voltage": Meaning("unused", r"volt\w* current power 电压 电流 電圧"),
}
MEANINGS = _OF_THE_LOGGER | _MEASURED | _OTHERWISE
# A letter and a number, as in T4, Ta or f2. The readings must bear it out.
_SYMBOLS = {"t": "temperature", "f": "frequency", "fn": "frequency", "d": "displacement"}
_BY_UNIT = {
    "length": "displacement",
    "angle": "tilt",
    "speed": "wind",
    "irradiance": "sunshine",
    "moment": "force",
    "current": "voltage",
}
_AIR = {"air", "ambient", "atm"}
_CORRECTED = re.compile(r"\b(comp|compensated|corr|corrected)\b|补偿|修正")
_SPREADS = {"rms", "std", "sd", "stdev", "stddev", "sigma", "var", "variance", "p2p", "range", "amplitude"}
_EXTREMES = {"max", "min", "maximum", "minimum", "peak"}
_MEANS = {"avg", "mean", "average"}


@lru_cache(maxsize=2**14)
def words_of(name: str) -> tuple[str, ...]:
    """In lower case and without accents, parted at signs, digits and capitals."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", name)
    bare = re.sub(r"[\u0300-\u036f]", "", unicodedata.normalize("NFKD", spaced))
    return tuple(re.findall(r"pt1000?|p2p|[^\W\d_]+|\d+", unicodedata.normalize("NFC", bare).lower()))


def _pattern(meaning: Meaning) -> re.Pattern[str]:
    choices = (word if word[0] > "\u2e80" else rf"\b(?:{word})\b" for word in meaning.words.split())
    return re.compile("|".join(choices))


_PATTERNS = {quantity: _pattern(meaning) for quantity, meaning in MEANINGS.items()}


@lru_cache(maxsize=2**14)
def quantities_named(name: str) -> tuple[str, ...]:
    """Those that a name speaks of, the likeliest first."""
    words = words_of(name)
    text = " ".join(words)
    found = {
        quantity: hits[-1].start()
        for quantity, pattern in _PATTERNS.items()
        if (hits := list(pattern.finditer(text)))
    }
    if "pressure" in found and _AIR.intersection(words):
        return ("air pressure",)
    if "temperature" in found and len(found) > 1 and _CORRECTED.search(text):
        del found["temperature"]
    # A name ends with what it measures, as in `strain_gauge_frequency`; but a wind's angle is no tilt.
    return tuple(sorted(found, key=lambda each: (_rank(each), -found[each])))


def _rank(quantity: str) -> int:
    if quantity in _OF_THE_LOGGER:
        return 0
    if quantity in ("temperature", "humidity"):
        return 1
    if quantity in ("wind", "rain", "air pressure", "sunshine", "traffic", "damping"):
        return 2
    return 4 if quantity in _OTHERWISE else 3


def quantity_of_symbol(name: str) -> str | None:
    letters = [word for word in words_of(re.split(r"[./]", name)[-1]) if not word.isdigit()]
    if re.fullmatch(r"T[a-z]|T[CH]?[-_ ]?\d.*", name):
        return "temperature"
    return _SYMBOLS.get(letters[0]) if letters and (len(letters) == 1 or letters[0] == "t") else None


def quantity_of_unit(measures: str | None) -> str | None:
    """From what a unit measures, such as `length`."""
    return _BY_UNIT.get(measures or "", measures if measures in MEANINGS else None)


def is_spread(name: str) -> bool:
    return bool(_SPREADS.intersection(words_of(name))) or "均方根" in name or "标准差" in name


def is_extreme(name: str) -> bool:
    return bool(_EXTREMES.intersection(words_of(name)))


def without_statistic(name: str) -> tuple[str, ...]:
    return tuple(word for word in words_of(name) if word not in _EXTREMES | _MEANS)


def device_of(name: str) -> str | None:
    """What stands before a name's last part, if that part names a quantity: `P3-QJ-1` of `P3-QJ-1_tilt`."""
    parts = re.fullmatch(r"(.*[^\W_])[_./:\s]+([^_./:\s]+)", name)
    return parts[1] if parts and quantities_named(parts[2]) else None
