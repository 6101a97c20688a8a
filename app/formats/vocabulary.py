"""Words that loggers and people put in tables. All are matched in lower case."""

import re


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


MISSING = _words(
    "nan -nan +nan na n/a n.a. n.a #n/a <na> null none nil missing - -- --- ---- ----- — – ? . inf +inf -inf "
    "infinity +infinity -infinity ∞ #value! #div/0! #ref! #num! #name? #null! #nv #wert! 1.#qnan -1.#ind "
    "1.#inf"
) | {""}

MONTHS = {
    prefix: number
    for number, prefixes in enumerate(
        (
            "jan jän ene gen",
            "feb fév fev",
            "mar mär mrz maa mrt",
            "apr avr abr",
            "may mai mag mei maj",
            "jun juin giu",
            "jul juil lug",
            "aug aoû aou ago",
            "sep set",
            "oct okt ott out",
            "nov",
            "dec dez déc dic",
        ),
        start=1,
    )
    for prefix in prefixes.split()
}

# Hours east of UTC. Names that mean several zones, such as CST and IST, are left out on purpose.
ZONE_ABBREVIATIONS = {
    **dict.fromkeys(("z", "utc", "gmt", "wet"), 0),
    **dict.fromkeys(("cet", "mez", "west"), 1),
    **dict.fromkeys(("cest", "mesz", "eet"), 2),
    "eest": 3,
    "hkt": 8,
    "jst": 9,
    "kst": 9,
    "aest": 10,
    "aedt": 11,
    "nzst": 12,
    "nzdt": 13,
    "edt": -4,
    "est": -5,
    "mdt": -6,
    "mst": -7,
    "pdt": -7,
    "pst": -8,
}

TIME_NAME = re.compile(
    r"(?<![a-z])(time|date|datetime|timestamp|tmstamp|stamp|epoch|unix|unixtime|elapsed|seconds|secs|utc|datum"
    r"|(mess|uhr)?zeit(stempel|punkt)?|fecha|hora|heure|temps|horodatage|data|ora|tempo|tiempo|tijd|tid|czas"
    r"|время|дата)(?![a-z])|timestamp"
    r"|时间|時間|日期|日時|日付|时刻|時刻|시간|날짜|^ts$|^t\s*[(\[](s|ms|sec)[)\]]$|^x_value$"
)
MAIN_TIME_NAMES = _words("time timestamp datetime date_time zeit zeitstempel 时间")
CALENDAR_PARTS = (
    _words("year yr yyyy jahr 年"),
    _words("month mon mo monat 月"),
    _words("day dy dd tag 日"),
    _words("hour hr hh stunde 时 時"),
    _words("minute min 分"),
    _words("second sec ss sekunde 秒"),
)
RECORD_NAME = re.compile(
    r"(record|rec|row|line|scan|sweep|sample|seq|sequence|lfd\.?|entry)?[ _#]*"
    r"(|#|no\.?|nr\.?|num|number|id|index|idx)|unnamed: \d+|column 1|__index_level_\d+__|序号|№"
)
SENSOR_NAME = re.compile(
    r"(channel|sensor|tag|variable|parameter|signal|series|point|gauge|metric|measurement|quantity|kanal"
    r"|messstelle|capteur|canal|device|instrument|_field|name|测点|传感器|通道)"
    r"[ _]?(id|name|no\.?|code|编号)?"
)
VALUE_NAME = re.compile(r"_?(value|val|reading|result|wert|messwert|valeur|valor|值|数值|测值)(\s*[(\[].*)?")
UNIT_NAME = re.compile(r"(units?|einheit|unité|unidad|单位):?")
SUMMARY_LABEL = re.compile(
    r"(?<![a-z])((sub)?totals?|totale|sum|summe|summary|gesamt|mean|average|avg|mittel(wert)?|moyenne|promedio|media"
    r"|median|min|max|minimum|maximum|std|stdev|stddev|sd|count|anzahl|range|итого)(?![a-z])|合计|总计|平均|最大|最小|合計"
)
UNIT = re.compile(
    r"[(\[].*[)\]]|.*[°%‰].{0,4}|[μ\w²³^]{1,5}(/[\w²³^]{1,4})+|deg ?[cf]?|-|ts|rn"
    r"|volts?|celsius|(micro|μ|u)?strain"
    r"|[kmμucnh]?(m|s|g|n|pa|v|hz|rad|ε|eps|gal|bar|w|ohm)|sec|min|h|k|c|f|ma|ue|μe|y+.m+.d+.*|d+.m+.y+.*|hh:mm.*"
)
