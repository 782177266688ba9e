"""What the names in a table's header mean."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from breathbench.core.problems import quoted
from breathbench.labels.annotation import ParseError
from breathbench.labels.times import UNITS

# Names for each column, without spaces. A later group counts only if no earlier one is there.
_TIMES = {
    "start": [
        "start onset begin beginning tmin xmin tstart starttime",
        "from beg t0 roilimits1",
        "time",
    ],
    "end": ["end offset stop finish tmax xmax tend endtime", "to until t1 roilimits2"],
    "duration": ["duration dur", "length len"],
}
_ANNOTATORS = "annotator annotatorid rater coder labeller labeler"
_TEXTS = {
    "label": [
        "label labels eventlabel",
        "class classname classlabel event eventtype eventclass trialtype",
        "annotation category type kind tag",
        "text name value",
        "description",
    ],
    "recording": [
        "recording recordingid recordingname filename file fileid audio audiofile audiofilename "
        "wav wavfile",
        "path filepath audiopath audiofilepath wavpath clip clipid utterance utteranceid uri",
    ],
    "tier": ["tier tiername", _ANNOTATORS],
}
_FILLERS = frozenset(["time", "times", "timestamp", "in", "at", "event", "segment"])
_NEED_A_RATE = frozenset(["sample", "samples", "frame", "frames", "index", "idx"])
_CLOCK_HINT = re.compile(r"\b(?:(?:h+:)?m+:s+|ss(?=\.))(?:[.,]\w+)?", re.IGNORECASE)


class Columns(NamedTuple):
    start: int
    end: int
    label: int | None = None
    recording: int | None = None
    tier: int | None = None
    start_unit: float = 1.0
    end_unit: float = 1.0
    end_is_duration: bool = False
    # The header says that times look like mm:ss.
    clock: bool = False
    # The tier column names who made each row.
    annotators: bool = False


def words_of(name: str) -> list[str]:
    """`Start Time (ms)`, `start_time_ms` and `startTimeMs` alike."""
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


def named_columns(header: Sequence[str], line: int | str) -> Columns | None:
    """The columns that a header names, or None if it lacks a start or an end."""
    words = [words_of(_CLOCK_HINT.sub(" s ", name)) for name in header]
    units = [[w for w in name if w in UNITS or w in _NEED_A_RATE] for name in words]
    bare = [
        "".join(w for w in name if w not in unit and w not in _FILLERS) or "".join(name[:1])
        for name, unit in zip(words, units, strict=True)
    ]
    starts = matching(bare, _TIMES["start"])
    true_ends = matching(bare, _TIMES["end"])
    ends = true_ends or matching(bare, _TIMES["duration"])
    if not (starts and ends):
        return None

    def time_column(role: str, found: list[int]) -> tuple[int, float | None]:
        usable = [index for index in found if not _NEED_A_RATE.intersection(units[index])]
        if not usable:
            name = quoted(header[found[0]])
            raise ParseError(f"{name} counts samples or frames. Convert it to seconds", line)
        # ELAN exports each time in several forms, all under one name.
        if len({bare[i] for i in usable}) == 1 and all(units[i] for i in usable):
            usable = usable[:1]
        index = sole(role, usable, header, line) or 0
        return index, UNITS[units[index][-1]] if units[index] else None

    (start, start_unit), (end, end_unit) = time_column("start", starts), time_column("end", ends)
    if None in (start_unit, end_unit) and (start_unit or end_unit or 1.0) != 1.0:
        names = f"{quoted(header[start])} and {quoted(header[end])}"
        raise ParseError(f"only one of {names} has a unit. Name the unit in both", line)
    joined = ["".join(name) for name in words]
    label, recording, tier = (
        sole(role, matching(joined, names), header, line) for role, names in _TEXTS.items()
    )
    return Columns(
        start,
        end,
        label,
        recording,
        tier,
        start_unit or 1.0,
        end_unit or 1.0,
        end_is_duration=not true_ends,
        clock=bool(re.search(r"(m|min):s", header[start], re.IGNORECASE)),
        annotators=tier is not None and joined[tier] in _ANNOTATORS.split(),
    )


def matching(names: Sequence[str], groups: Sequence[str]) -> list[int]:
    """The positions of the names that are in the first group to hold any."""
    for group in groups:
        if found := [index for index, name in enumerate(names) if name in group.split()]:
            return found
    return []


def sole(role: str, found: Sequence[int], header: Sequence[str], line: int | str) -> int | None:
    if len(found) > 1:
        names = " and ".join(quoted(header[index]) for index in found[:2])
        raise ParseError(f"{names} could each be the {role} column. Rename one", line)
    return found[0] if found else None
