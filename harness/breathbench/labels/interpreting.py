"""From rows as written to checked segments, by the user's labels and tiers."""

import functools
import shlex
from collections.abc import Iterable, Sequence
from pathlib import Path

from breathbench.core.errors import InputError, listing, unknown
from breathbench.core.messages import note
from breathbench.core.problems import Problems, encoding_hint, quoted
from breathbench.core.segments import BREATH, SPEECH, Segment, checked_segment
from breathbench.files.escaping import plain
from breathbench.labels.annotation import Annotation, Row, located
from breathbench.labels.classes import (
    BACKGROUND,
    TARGETS,
    LabelMap,
    folded,
    marker_class,
    target_class,
    ticked_class,
    usual_class,
)
from breathbench.labels.options import Reading

# Seconds. No breath lasts this long.
_LONG_BREATH = 60


class Interpreter:
    """Reads many files alike. `finish` then reports each unknown label once."""

    def __init__(
        self, reading: Reading | None, problems: Problems, *, predictions: bool = False
    ) -> None:
        """Tiers are named for the reference, so `predictions` need not have them."""
        reading = reading or Reading()
        self.problems, self._predictions = problems, predictions
        self._labels = LabelMap(reading.labels)
        # Tier -> its class, or None where its labels decide.
        self._tiers = dict(map(_parse_tier, reading.tiers))
        self._class_of = functools.cache(self._classify)
        # Label -> the file, place and tier where it first occurs.
        self._unknown: dict[str, tuple[Path, int | str, str]] = {}
        # How labels were read without being asked for by name -> those labels.
        self._assumed: dict[str, dict[str, None]] = {}
        # What was noticed -> the first file in which it was.
        self._notes: dict[str, Path] = {}

    def chosen_rows(self, path: Path, annotation: Annotation) -> Sequence[Row]:
        """The rows of the tiers that are to be read."""
        rows, _, tiers, rivals, notes = annotation
        for message in notes:
            self._note(path, message)
        if not tiers:
            return rows
        present = {folded(tier) for tier in tiers}
        lacking = sorted(self._tiers.keys() - present)
        # Our own output has a tier for each class; flags meant for other files pass it by.
        own = present <= set(TARGETS) and all(row.label == row.tier for row in rows)
        if lacking and not (own or self._predictions):
            raise unknown("tier", lacking[0], tiers, f" in {path}")
        if present & self._tiers.keys() and not (own and self._predictions):
            rows = self._named_tiers(path, annotation)
        else:
            if rivals:
                self._refuse_rivals(path, annotation)
            if lacking and not (own and self._predictions):
                self._note(path, f"has no tier {quoted(lacking[0])}, so all its tiers are read")
        sources: dict[str | None, dict[str, None]] = {}
        for row in rows:
            if row.end > row.start:
                sources.setdefault(self._class_of(row.label, row.tier), {})[row.tier] = None
        for label, marking in sources.items():
            names = [tier for tier in marking if folded(tier) not in self._tiers]
            if len(names) > 1 and label not in (None, BACKGROUND) and not rivals:
                shown = listing(map(quoted, names))
                self._note(
                    path, f"tiers {shown} all mark {label} and are combined; --tier picks one"
                )
        return rows

    def segments(self, path: Path, rows: Iterable[Row], duration: float | None) -> list[Segment]:
        found = []
        for start, end, written, place, _, tier in rows:
            label = self._class_of(written, tier)
            try:
                segment = checked_segment(start, end, label or "", duration)
            except ValueError as error:
                self.problems.append(located(path, place, error))
                continue
            if label == BREATH and duration is None and end - start > _LONG_BREATH:
                self._note(path, "a breath lasts over a minute. Check that times are in seconds")
            if label == BACKGROUND:
                continue
            if start == end:
                self._note(path, "point labels have no length, so they mark no event")
            elif label is None:
                self._unknown.setdefault(written, (path, place, tier))
            elif segment.end > segment.start:
                found.append(segment)
        return sorted(found)

    def finish(self) -> None:
        for message, path in self._notes.items():
            note(located(path, None, message))
        for how, labels in self._assumed.items():
            note(f"{how}: {listing(map(quoted, labels))}.{encoding_hint(labels)}")
        if self._unknown:
            self.problems.insert(0, self._unknown_labels())

    def names_a_class(self, row: Row) -> bool:
        """Whether a row is breath, speech or ignore by name, with no help from `*`."""
        return self._by_name(row.label, row.tier) not in (None, BACKGROUND)

    def _by_name(self, label: str, tier: str) -> str | None:
        return self._labels.get(label) or usual_class(label) or ticked_class(label, tier)

    def _note(self, path: Path, message: str) -> None:
        self._notes.setdefault(message, path)

    def _classify(self, label: str, tier: str) -> str | None:
        whole, usual = self._tiers.get(folded(tier)), usual_class(label)
        if whole == BACKGROUND:
            return whole
        if mapped := self._labels.get(label) or marker_class(label):
            return mapped
        if whole == SPEECH and usual not in (None, SPEECH):
            self._assume(
                label, f"Read as spoken words on tier {quoted(tier)}, unless --label maps them"
            )
            return whole
        if whole:
            return usual if usual and whole == BREATH else whole
        if usual:
            return usual
        if ticked := ticked_class(label, tier):
            if label:
                self._assume(label, f"Read as {ticked}, after their tier {quoted(tier)}")
            return ticked
        if self._labels.rest:
            self._assume(label, f"Read as {self._labels.rest}, by '*'")
        return self._labels.rest

    def _assume(self, label: str, how: str) -> None:
        self._assumed.setdefault(how, {})[label] = None

    def _named_tiers(self, path: Path, annotation: Annotation) -> list[Row]:
        """`NAME` shuts out the other tiers. `NAME=CLASS` leaves in those that mark a class."""
        kept = {tier for tier in annotation.tiers if folded(tier) in self._tiers}
        if all(self._tiers.values()):
            if not annotation.rivals:
                kept |= {row.tier for row in annotation.rows if self.names_a_class(row)}
                kept |= {tier for tier in annotation.tiers if usual_class(tier) == BREATH}
            if others := sorted({row.tier for row in annotation.rows} - kept):
                self._note(
                    path, f"not reading tier {listing(map(quoted, others))}; --tier adds one"
                )
        return [row for row in annotation.rows if row.tier in kept]

    def _refuse_rivals(self, path: Path, annotation: Annotation) -> None:
        """Rivals may share a file as long as each has its own recordings."""
        first: dict[str, str] = {}
        unnamed = annotation.rivals == "sheets" and not annotation.recordings
        advice = " If each is a recording, name it after its file, as in a.wav." if unnamed else ""
        for row in annotation.rows:
            if first.setdefault(row.recording, row.tier) != row.tier:
                raise InputError(
                    f"{path}: holds several {annotation.rivals} for one recording "
                    f"({listing(map(quoted, annotation.tiers))}). Choose with "
                    f"--tier {shlex.quote(first[row.recording])}; repeat the flag to combine them."
                    + advice
                )

    def _unknown_labels(self) -> str:
        label, (path, place, tier) = next(iter(self._unknown.items()))
        found = listing(map(quoted, self._unknown), most=30)
        problem = f"unknown label {quoted(label)}" if label else "this row has no label"
        example = f"{label}=ignore" if label.isprintable() and len(label) < 60 else "FROM=TO"
        advice = (
            f"{problem}. Labels without a class: {found}. Map each to breath, speech, ignore or "
            f"background, as in --label {shlex.quote(example)}, or all of them with "
            "--label '*=background'"
        )
        if tier:
            whole = shlex.quote(f"{plain(tier)}={usual_class(tier) or SPEECH}")
            advice += (
                f". Its tier is {quoted(tier)}: map that whole with --tier {whole}, or name another"
            )
        return located(path, place, advice) + encoding_hint(self._unknown)


def _parse_tier(text: str) -> tuple[str, str | None]:
    name, equals, target = text.rpartition("=")
    return (
        (folded(name), target_class(target, f"tier {name!r}")) if equals else (folded(text), None)
    )
