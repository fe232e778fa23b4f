"""What the text of one time, duration or date says. What it leaves open is settled by its column."""

import re
from typing import NamedTuple

MINUTE, HOUR, DAY = 60, 3_600, 86_400

_SECONDS_BY_UNIT = {
    "nanoseconds? ns": 1e-9,
    "microseconds? [uµμ]s": 1e-6,
    "milliseconds? ms msec": 1e-3,
    "seconds? secs? s sek": 1,
    "minutes? mins? m": MINUTE,
    "hours? hrs? h std": HOUR,
    "days? d": DAY,
    "weeks? wks?": 7 * DAY,
}
_UNITS = [(re.compile(names.replace(" ", "|")), seconds) for names, seconds in _SECONDS_BY_UNIT.items()]
MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_MONTH = rf"(?:{'|'.join(MONTHS)})[a-z]{{0,6}}\.?"

# Python, pandas and .NET each write whole days in front in their own way.
_CLOCK = re.compile(
    r"(?P<minus>-)?(?:(?P<days>\d{1,6})(?: days?,? \+?|d ?|\.(?=\d+:\d+:)))?"
    r"(?P<first>\d{1,6}):(?P<second>[0-5]?\d)(?::(?P<third>[0-5]?\d))?(?:[.,](?P<fraction>\d{1,12}))?"
    r"(?: ?(?P<half>[ap])\.?m\.?)?"
)
_DATE = re.compile(
    rf"(?P<day>\d{{1,4}}(?P<mark>[-/.])\d\d?(?P=mark)\d{{1,4}}|\d\d?[-. ]+{_MONTH}[- ]\d{{2,4}}|"
    rf"{_MONTH} \d\d?,? \d{{4}})"
    r"(?:(?:t|,? +)(?P<clock>\d\d?:[\d:.,]+(?: ?[ap]\.?m\.?)?) ?(?P<zone>z|utc|[+-]\d\d(?::?\d\d)?)?)?"
)
_AMOUNT = r"(\d+(?:[.,]\d+)?) ?([^\W\d]+)"
_AMOUNTS = re.compile(rf"-?(?:{_AMOUNT},? ?){{1,4}}")
_COUNTED = re.compile(r"(minute|hour|day|week)[ _]?(\d+(?:\.\d+)?)")
# As OpenDocument stores them: PT25H30M00S.
_ISO_DURATION = re.compile(r"(-?)p(\d+d)?t([\d.hms]+)")
# No time is longer, and the patterns take long on a paragraph.
_LONGEST = 50
_HOURS_ON_A_DIAL = 12


class Clock(NamedTuple):
    """Its seconds if it starts with hours, and if with minutes. Only one of two parts, as 1:30, can be either."""

    from_hours: float
    from_minutes: float
    is_time_of_day: bool = False


class Dated(NamedTuple):
    day: str
    seconds: float  # since that day began; in Greenwich, if it has a zone
    has_zone: bool


def is_time_or_date(text: str) -> bool:
    return (":" in text and read_clock(text) is not None) or read_dated(text) is not None


def seconds_in(unit: str) -> float | None:
    name = unit.lower().rstrip(".")
    return next((seconds for names, seconds in _UNITS if names.fullmatch(name)), None)


def read_clock(text: str) -> Clock | None:
    match = _CLOCK.fullmatch(text.lower()) if len(text) <= _LONGEST else None
    if match is None:
        return None
    first, second, fraction = int(match["first"]), int(match["second"]), float(f"0.{match['fraction'] or 0}")
    if match["half"]:
        first = first % _HOURS_ON_A_DIAL + (_HOURS_ON_A_DIAL if match["half"] == "p" else 0)
    from_hours = first * HOUR + second * MINUTE + int(match["third"] or 0) + fraction
    from_minutes = first * MINUTE + second + fraction
    if match["third"] or match["half"] or match["days"]:
        from_minutes = from_hours
    elif match["fraction"]:
        from_hours = from_minutes
    days, sign = int(match["days"] or 0) * DAY, -1 if match["minus"] else 1
    if "day" in text:  # "-1 day, 23:00:00" is an hour before zero.
        return Clock(sign * days + from_hours, sign * days + from_minutes)
    return Clock(sign * (days + from_hours), sign * (days + from_minutes), bool(match["half"]))


def read_amounts(text: str) -> float | None:
    """The seconds in "900s", "1 h 30 min" or "Day 3"."""
    lowered = text.lower()
    if iso := _ISO_DURATION.fullmatch(lowered):
        lowered = "".join(iso.groups(""))
    elif counted := _COUNTED.fullmatch(lowered):
        lowered = counted[2] + counted[1]
    elif text.endswith("M"):  # moles per litre
        return None
    if len(text) > _LONGEST or not _AMOUNTS.fullmatch(lowered):
        return None
    total = 0.0
    for amount, unit in re.findall(_AMOUNT, lowered):
        seconds = seconds_in(unit)
        if seconds is None or re.fullmatch(r"[1-9]\d{0,2},\d{3}", amount):  # The comma could group thousands.
            return None
        total += float(amount.replace(",", ".")) * seconds
    return -total if text.startswith("-") else total


def read_dated(text: str) -> Dated | None:
    match = _DATE.fullmatch(text.lower()) if len(text) <= _LONGEST else None
    clock = read_clock(match["clock"] or "0:00") if match else None
    if match is None or clock is None:
        return None
    zone = re.sub(r"\D", "", match["zone"] or "").ljust(4, "0")
    offset = int(zone[:2]) * HOUR + int(zone[2:]) * MINUTE
    is_behind = (match["zone"] or "").startswith("-")
    return Dated(match["day"], clock.from_hours + (offset if is_behind else -offset), bool(match["zone"]))


def day_readings(day: str) -> dict[str, tuple[int, int, int]]:
    """The year, month and day for each order in which the text can be meant: "dmy", "mdy" or "ymd"."""
    parts = re.findall(r"\d+|[a-z]+", day)
    if any(map(str.isalpha, parts)):
        orders = ["mdy" if parts[0].isalpha() else "dmy"]
    elif len(parts[0]) > 2:
        orders = ["ymd"]
    elif "." in day:
        orders = ["dmy"]
    else:
        orders = ["dmy", "mdy", "ymd"] if len(parts[2]) <= 2 and "-" in day else ["dmy", "mdy"]
    numbers = [MONTHS.index(part[:3]) + 1 if part.isalpha() else int(part) for part in parts]
    fields = {order: dict(zip(order, numbers, strict=True)) for order in orders}
    return {order: (_in_full(found["y"]), found["m"], found["d"]) for order, found in fields.items()}


def _in_full(year: int) -> int:
    """Two digits stand for 1969 to 2068, as in C and in Python."""
    return year if year >= 100 else year + (1900 if year >= 69 else 2000)
