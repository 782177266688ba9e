"""Events in whole microseconds, with all the recordings of a corpus on one timeline.

Recording ``i`` starts at ``i * STRIDE``. That is further apart than any event or tolerance
reaches, so one array operation scores every recording.
"""

import struct
from collections.abc import Iterable, Mapping
from operator import itemgetter
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from breathbench.core.errors import InputError, unknown
from breathbench.core.segments import (
    CLASSES,
    IGNORE,
    LATEST_TIME,
    MICROSECONDS,
    Segment,
    checked_segment,
)

Integers: TypeAlias = NDArray[np.int64]

STRIDE = 1 << 42
_FAR = 1 << 62
_SLIVER = 250_000
_CODES = {label: code for code, label in enumerate((*CLASSES, IGNORE))}


class Events(NamedTuple):
    """Sorted intervals that do not overlap."""

    starts: Integers
    ends: Integers

    @property
    def lengths(self) -> Integers:
        return self.ends - self.starts

    @property
    def recordings(self) -> Integers:
        return self.starts // STRIDE

    def take(self, indices: Integers | NDArray[np.bool_]) -> "Events":
        return Events(self.starts[indices], self.ends[indices])

    def without(self, cuts: "Events") -> "Events":
        """Every piece that lies outside the cuts."""
        if not cuts.starts.size:
            return self
        _, _, pieces = overlaps(self, cuts.gaps())
        return pieces

    def scored(self, ignored: "Events") -> "Events":
        """The pieces that lie outside the ignored time, less the slivers.

        A sliver is shorter than 0.25 s and less than half of the event that it was cut from.
        """
        if not ignored.starts.size:
            return self
        whole, _, pieces = overlaps(self, ignored.gaps())
        lengths = pieces.lengths
        return pieces.take((lengths >= _SLIVER) | (2 * lengths >= self.lengths[whole]))

    def gaps(self) -> "Events":
        gaps = Events(np.append(-_FAR, self.ends), np.append(self.starts, _FAR))
        return gaps.take(gaps.ends > gaps.starts)


def overlaps(left: Events, right: Events) -> tuple[Integers, Integers, Events]:
    """Every two events that share time, in order: their indices and that time."""
    first = np.searchsorted(right.ends, left.starts, side="right")
    partners = np.searchsorted(right.starts, left.ends, side="left") - first
    i = np.repeat(np.arange(partners.size), partners)
    j = np.arange(i.size) + (first - (partners.cumsum() - partners))[i]
    starts = np.maximum(left.starts[i], right.starts[j])
    return i, j, Events(starts, np.minimum(left.ends[i], right.ends[j]))


def nearest(times: Integers, others: Integers) -> Integers:
    """The distance from each time to the nearest of the others, which are sorted."""
    fenced = np.concatenate([[-_FAR], others, [_FAR]])
    after = np.searchsorted(fenced, times)
    return np.asarray(np.minimum(fenced[after] - times, times - fenced[after - 1]))


def events_by_label(
    recordings: Mapping[str, Iterable[Segment]], keep_touching: bool = False
) -> dict[str, Events]:
    """The connected pieces of each label's intervals."""
    rows: list[Segment] = []
    edges = [0]
    for segments in recordings.values():
        rows += segments
        edges.append(len(rows))
    offsets = np.repeat(np.arange(len(recordings), dtype=np.int64) * STRIDE, np.diff(edges))
    try:
        # Of the ways from tuples to arrays, this is the quickest.
        pack = struct.Struct(f"{len(rows)}d").pack
        times = pack(*map(itemgetter(0), rows)) + pack(*map(itemgetter(1), rows))
        codes = np.frombuffer(bytes([_CODES[row[2]] for row in rows]), np.int8)
    except KeyError as error:
        raise unknown("label", str(error.args[0]), _CODES) from None
    except (IndexError, TypeError, struct.error):
        raise InputError("Each segment must be (start, end, label), in seconds.") from None
    seconds = np.frombuffer(bytearray(times)).reshape(2, -1)
    ordinary = (seconds[0] >= 0) & (seconds[0] <= seconds[1]) & (seconds[1] <= LATEST_TIME)
    for row in np.flatnonzero(~ordinary).tolist():
        try:
            seconds[:, row] = checked_segment(*rows[row][:3])[:2]
        except ValueError as error:
            raise InputError(f"{list(recordings)[offsets[row] // STRIDE]}: {error}") from None
    seconds *= MICROSECONDS
    every = Events(*(np.rint(seconds, out=seconds).astype(np.int64) + offsets))
    lasting = every.ends > every.starts
    return {
        label: _union(every.take(np.flatnonzero(lasting & (codes == code))), keep_touching)
        for label, code in _CODES.items()
    }


def _union(rows: Events, keep_touching: bool) -> Events:
    if rows.starts.size < 2 or (rows.starts[1:] > rows.ends[:-1]).all():  # as most files are
        return rows
    starts, ends = rows.take(np.argsort(rows.starts, kind="stable"))
    reached = np.maximum.accumulate(ends)
    opens = np.ones(starts.size + 1, bool)
    opens[1:-1] = starts[1:] >= reached[:-1] if keep_touching else starts[1:] > reached[:-1]
    firsts = np.flatnonzero(opens)
    return Events(starts[firsts[:-1]], reached[firsts[1:] - 1])
