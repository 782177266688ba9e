"""Which column of a table holds what, by its header or by `--columns`, and in which unit."""

import re
from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache
from typing import TypeAlias

from breathbench.core.errors import InputError, unknown
from breathbench.core.problems import quoted
from breathbench.labels.annotation import ParseError
from breathbench.labels.times import UNITS

# A role, such as `start`, -> the index of its column. None where the user says that there is none.
Columns: TypeAlias = dict[str, int | None]
# The same before the header is known, when a column may also be given by its name.
Stated: TypeAlias = Mapping[str, int | str | None]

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
_COUNTS = {"sample", "samples", "frame", "frames", "index", "idx"}
_UNIT_WORDS = {*UNITS, *_COUNTS}
_FILLERS = {"time", "times", "timestamp", "in", "at", "event", "segment", *_UNIT_WORDS}
_CLOCK_HINT = re.compile(r"\b(?:(?:h+:)?m+:s+|ss(?=\.))(?:[.,]\w+)?", re.IGNORECASE)


def stated_columns(text: str | None) -> Stated:
    """What `--columns` says."""
    stated: dict[str, int | str | None] = {}
    for index, item in enumerate(text.split(",") if text else ()):
        written, equals, name = (part.strip() for part in item.partition("="))
        if written in ("", "-", "_", "skip") and not equals:
            continue
        roles = [role for role, groups in _NAMES.items() if matching([joined(written)], groups)]
        if not roles:
            raise unknown("column", written, [*_NAMES, "-"], " in --columns")
        if roles[0] in stated:
            raise InputError(f"--columns gives the {roles[0]} twice. Keep one.")
        if not equals or name == "-":
            stated[roles[0]] = None if equals else index
        else:
            stated[roles[0]] = int(name) - 1 if name.isdecimal() and int(name) else name
    if text and "=" not in text and not has_times(stated):
        raise InputError("--columns needs a start, and an end or a duration.")
    return stated


def placed(stated: Stated, header: Sequence[str] = ()) -> Columns:
    """The stated columns' positions. Names count only if the header has all of them."""
    columns = {role: at for role, at in stated.items() if not isinstance(at, str)}
    names = {role: joined(name) or name for role, name in stated.items() if isinstance(name, str)}
    plain = [joined(name) or name for name in header]
    if set(names.values()) <= set(plain):
        columns |= {role: plain.index(name) for role, name in names.items()}
    return columns


def has_times(roles: Collection[str]) -> bool:
    return "start" in roles and ("end" in roles or "duration" in roles)


def named_columns(header: Sequence[str], line: int | str, given: Columns) -> Columns:
    """The `given` columns and those that a header names; none if a start or an end is lacking."""
    free = ["" if at in given.values() else name for at, name in enumerate(header)]
    found = {}
    for role, groups in _NAMES.items():
        names = [_without_unit(name) if role in TIMES else joined(name) for name in free]
        if role not in given and (matches := matching(names, groups)):
            found[role] = matches
    if "duration" in given:
        found.pop("end", None)
    elif "end" in given or "end" in found:
        found.pop("duration", None)
    if not has_times([*given, *found]):
        return {}
    columns = dict(given)
    for role, matches in found.items():
        # One time may be given in several forms, as in `start_sample` and `start_s`.
        forms = {_without_unit(header[at]) for at in matches}
        if role in TIMES and len(forms) == 1 and all(unit_in(header[at]) for at in matches[1:]):
            matches = [min(matches, key=lambda at: unit_in(header[at]) in _COUNTS)]
        columns[role] = sole(role, matches, header, line, f"Choose with --columns {role}=NAME")
    return columns


def unit_in(name: str) -> str | None:
    """The unit that a column's name gives: a key of UNITS, or a word such as `samples`."""
    units = [word for word in words_of(_CLOCK_HINT.sub(" s ", name)) if word in _UNIT_WORDS]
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


@lru_cache(maxsize=1024)
def _without_unit(name: str) -> str:
    words = words_of(_CLOCK_HINT.sub(" s ", name))
    return "".join(word for word in words if word not in _FILLERS) or "".join(words[:1])
