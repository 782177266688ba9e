"""Which column of a table holds what, by its header or by `--columns`, and in which unit."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import TypeAlias

from breathbench.core.errors import InputError, unknown
from breathbench.core.problems import quoted
from breathbench.labels.annotation import ParseError
from breathbench.labels.times import UNITS

# A role, such as `start`, -> the index of its column. None where the user says that there is none.
Columns: TypeAlias = dict[str, int | None]

STATE_COLUMNS = "Say what the columns hold, as in --columns -,start,end,label"
TIMES = ("start", "end", "duration")
ANNOTATORS = "annotator annotatorid rater coder labeller labeler"
# Each role's names, without spaces or units. A later group counts only if no earlier one is there.
_NAMES = {
    "start": [
        "start onset begin beginning tmin xmin tstart starttime",
        "from beg t0 roilimits1",
        "time",
    ],
    "end": ["end offset stop finish tmax xmax tend endtime", "to until t1 roilimits2"],
    "duration": ["duration dur", "length len"],
    "label": [
        "label labels eventlabel",
        "class classname classlabel event eventtype eventclass trialtype behavior behaviour",
        "annotation category",
        "type kind tag text name value word",
        "description",
    ],
    "recording": [
        "recording recordingid recordingname filename file fileid audio audiofile audiofilename "
        "wav wavfile",
        "path filepath audiopath audiofilepath wavpath clip clipid utterance utteranceid uri",
    ],
    "tier": ["tier tiername", ANNOTATORS],
}
_FILLERS = frozenset(["time", "times", "timestamp", "in", "at", "event", "segment"])
_COUNTS = frozenset(["sample", "samples", "frame", "frames", "index", "idx"])
_CLOCK_HINT = re.compile(r"\b(?:(?:h+:)?m+:s+|ss(?=\.))(?:[.,]\w+)?", re.IGNORECASE)


def stated_columns(text: str | None) -> tuple[Columns, dict[str, str]]:
    """`--columns`, as roles by position and as roles by the header's names."""
    places: Columns = {}
    names: dict[str, str] = {}
    for index, item in enumerate(text.split(",") if text else ()):
        written, equals, name = (part.strip() for part in item.partition("="))
        if written in ("", "-", "_", "skip") and not equals:
            continue
        roles = [role for role, groups in _NAMES.items() if matching([joined(written)], groups)]
        if not roles:
            raise unknown("column", written, [*_NAMES, "-"], " in --columns")
        if roles[0] in places or roles[0] in names:
            raise InputError(f"--columns gives the {roles[0]} twice. Keep one.")
        if not equals or name == "-":
            places[roles[0]] = None if equals else index
        elif name.isdecimal() and int(name):
            places[roles[0]] = int(name) - 1
        else:
            names[roles[0]] = name
    if text and "=" not in text and not has_times(places):
        raise InputError("--columns needs a start, and an end or a duration.")
    return places, names


def has_times(columns: Columns) -> bool:
    return "start" in columns and ("end" in columns or "duration" in columns)


def named_columns(
    header: Sequence[str], line: int | str, stated: str | None = None
) -> Columns | None:
    """The columns that a header names, or None if it lacks a start or an end.

    `stated` is `--columns`. It counts where it gives roles by name, and the header has the names.
    """
    places, names = stated_columns(stated if "=" in (stated or "") else None)
    plain = [joined(name) or name for name in header]
    if all((joined(name) or name) in plain for name in names.values()):
        places |= {role: plain.index(joined(name) or name) for role, name in names.items()}
    free = [name if at not in places.values() else "" for at, name in enumerate(header)]
    found = {
        role: matching(
            [_without_unit(name) if role in TIMES else joined(name) for name in free], groups
        )
        for role, groups in _NAMES.items()
        if role not in places
    }
    if "duration" in places:
        found.pop("end", None)
    elif "end" in places or found["end"]:
        del found["duration"]
    if not has_times({role: 0 for role, columns in found.items() if columns} | places):
        return None
    for role, columns in found.items():
        # One time may be given in several forms, as in `start_sample` and `start_s`.
        forms = {_without_unit(header[at]) for at in columns}
        if role in TIMES and len(forms) == 1 and all(unit_in(header[at]) for at in columns[1:]):
            columns = sorted(columns, key=lambda at: unit_in(header[at]) in _COUNTS)[:1]
        if columns:
            places[role] = sole(role, columns, header, line, f"Choose with --columns {role}=NAME")
    return places


def unit_in(name: str) -> str | None:
    """The unit that a column's name gives: a key of UNITS, or a word such as `samples`."""
    units = [word for word in words_of(_CLOCK_HINT.sub(" s ", name)) if _is_unit(word)]
    return units[-1] if units else None


def words_of(name: str) -> list[str]:
    """`Start Time (ms)`, `start_time_ms` and `startTimeMs` alike."""
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


@lru_cache(maxsize=1024)
def joined(name: str) -> str:
    return "".join(words_of(name))


def matching(names: Sequence[str], groups: Sequence[str]) -> list[int]:
    """The positions of the names that are in the first group to hold any."""
    for group in map(str.split, groups):
        if found := [index for index, name in enumerate(names) if name in group]:
            return found
    return []


def sole(
    role: str, found: Sequence[int], header: Sequence[str], line: int | str, fix: str = "Rename one"
) -> int | None:
    if len(found) > 1:
        names = " and ".join(quoted(header[index]) for index in found[:2])
        raise ParseError(f"{names} could each be the {role} column. {fix}", line)
    return found[0] if found else None


def _is_unit(word: str) -> bool:
    return word in UNITS or word in _COUNTS


@lru_cache(maxsize=1024)
def _without_unit(name: str) -> str:
    words = words_of(_CLOCK_HINT.sub(" s ", name))
    return "".join(w for w in words if not _is_unit(w) and w not in _FILLERS) or "".join(words[:1])
