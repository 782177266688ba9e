"""Times and their units, as people write them."""

import re
from collections.abc import Mapping

from breathbench.core.errors import InputError
from breathbench.core.problems import quoted
from breathbench.labels.annotation import ParseError

# Seconds in each unit.
UNITS = {
    name: seconds
    for seconds, names in {
        1.0: "s sec secs second seconds",
        1e-3: "ms msec msecs millis millisec millisecond milliseconds",
        1e-6: "us μs usec microsecond microseconds",
        1e-7: "100ns",
        60.0: "min mins minute minutes",
        3600.0: "h hr hour hours",
    }.items()
    for name in names.split()
}

_TYPOGRAPHY = str.maketrans("\u2212\uff0e\uff1a", "-.:")
_CLOCK = re.compile(r"(?:(\d{1,9}):(?=[0-5]?\d:))?(\d{1,9}):([0-5]?\d(?:[.,]\d+)?)")
_TIMECODE = re.compile(r"(\d\d:\d\d:\d\d)[:;](\d\d)")
_RATE = re.compile(r"(\d+(?:\.\d+)?) ?(k?)(?:hz|fps)", re.IGNORECASE)
_NUMBER = re.compile(r"([-+]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:e[-+]?\d+)?)\s*([^\W\d]*)")
# Thousands marks that cannot be a decimal mark: 1 234, 1'234, 1,234.5, 1.234,5 and 1,234,567.
_GROUPED = re.compile(
    r"[1-9]\d{0,2}(?:([\s'\u2019])|([.,])(?=\d{3}[.,]))\d{3}(?:(?:\1|\2)\d{3})*(?:(?!\2)[.,]\d+)?"
)
_MAYBE_GROUPED = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")


def unit_seconds(name: str) -> float:
    """The seconds in a unit such as `ms`, or in one sample or frame at a rate such as `16kHz`."""
    if (rate := _RATE.fullmatch(name.strip())) and float(rate[1]):
        return 1 / (float(rate[1]) * (1000 if rate[2] else 1))
    if seconds := UNITS.get(name.strip().casefold()):
        return seconds
    raise InputError(
        f"{quoted(name)} is not a time unit. Give s, ms, us, 100ns or min, or the rate of samples "
        "or frames, such as 16000Hz or 25fps."
    )


def is_rate(name: str) -> bool:
    return _RATE.fullmatch(name.strip()) is not None


def is_time(text: str) -> bool:
    """Whether this is a time in some unit."""
    return to_seconds(text, 1 / 25) is not None


def to_seconds(text: str, unit: float = 1.0) -> float | None:
    """`1.5`, `1,5`, `15e-1`, `1500 ms` or `0:01.5` in seconds, or None if it is not a time."""
    try:
        # Python also reads nan, inf and 1_0.
        if text[-1:].isdigit() and "_" not in text:
            return float(text) * unit
    except ValueError:
        pass
    text = text.strip().removeprefix("'").removeprefix("0 days ").casefold().translate(_TYPOGRAPHY)
    if clock := _CLOCK.fullmatch(text):
        hours, minutes, seconds = clock.groups("0")
        return int(hours) * 3600 + int(minutes) * 60 + float(seconds.replace(",", "."))
    # Video's hh:mm:ss:ff, where the unit is one frame.
    if (timecode := _TIMECODE.fullmatch(text)) and 1 / 240 <= unit <= 1 / 10:
        return (to_seconds(timecode[1]) or 0.0) + int(timecode[2]) * unit
    if grouped := _GROUPED.fullmatch(text):
        text = text.replace(grouped[1] or grouped[2], "")
    if (number := _NUMBER.fullmatch(text)) and (not number[2] or number[2] in UNITS):
        return float(number[1].replace(",", ".")) * UNITS.get(number[2], unit)
    return None


def parse_time(text: str, place: int | str, unit: float = 1.0) -> float:
    if (seconds := to_seconds(text, unit)) is None:
        if is_time(text):
            raise ParseError(
                f"{quoted(text)} counts frames. Add their rate: --time-unit 25fps", place
            )
        what = f"{quoted(text)} is not a time" if text.strip() else "a time is missing"
        raise ParseError(f"{what}. Write seconds, such as 1.25, or mm:ss.fff", place)
    return seconds


def check_together(times: Mapping[str, int | str], unit: float, clock: bool) -> None:
    """Refuse a file's times (each with its place) where they could be read in two ways."""
    marks = "".join(times)
    if clock and times and ":" not in marks:
        time, place = max(times.items())
        raise ParseError(
            f"the header promises a time with colons, but this is {quoted(time)}. Make them agree",
            place,
        )
    if ":" in marks and all(re.fullmatch(r"0|\d+:\d\d:00", time) for time in times):
        time, place = max(times.items())
        raise ParseError(
            f"every time is a whole minute, like {quoted(time)}, as when a spreadsheet takes mm:ss "
            "for hh:mm. Write the times in seconds",
            place,
        )
    for mark, other in (",", "."), (".", ","):
        # Thousands of seconds are rare, and so are thousandths of a millisecond.
        if mark in marks and (other in marks or unit < 1):
            marked = [time for time in times if mark in time and other not in time]
            if marked and all(_MAYBE_GROUPED.fullmatch(time) for time in marked):
                raise ParseError(
                    f"the mark in {quoted(marked[0])} could be a decimal or a thousands mark. "
                    "Write times in seconds, with one kind of decimal mark and no thousands marks",
                    times[marked[0]],
                )
