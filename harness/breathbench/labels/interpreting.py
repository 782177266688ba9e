"""From rows as written to checked segments, by the user's labels and tiers."""

import functools
from collections.abc import Sequence
from pathlib import Path

from breathbench.core.errors import InputError, listing, unknown
from breathbench.core.messages import argument, note
from breathbench.core.problems import Problems, encoding_hint, quoted
from breathbench.core.segments import BREATH, CLASSES, SPEECH, Segment, checked_segment
from breathbench.files.escaping import plain
from breathbench.labels.annotation import Annotation, LabelFile, Row, located
from breathbench.labels.classes import BACKGROUND, TARGETS, Classifier, folded, usual_class
from breathbench.labels.formats import FORMATS, parse_file
from breathbench.labels.formats.nist import UNTIL_THE_END, read_uems, within_uems
from breathbench.labels.options import Reading
from breathbench.labels.tables.columns import stated_columns
from breathbench.labels.times import unit_seconds

# Seconds. Whole numbers that make speech, or another sound, this long on average are more likely
# milliseconds, samples or frames. Times with fractions are given five times as much.
_LONG_SPEECH, _LONG_SOUND = 60, 15
_TABLE_OPTIONS = "; --columns and --time-unit say how to read a table"


class Interpreter:
    """Reads many files alike. `finish` then reports each unknown label once."""

    def __init__(
        self, reading: Reading | None, problems: Problems, *, predictions: bool = False
    ) -> None:
        """Tiers are named for the reference, so `predictions` need not have them."""
        self._reading = reading = reading or Reading()
        # A faulty option is refused once, and not for each file.
        stated_columns(reading.columns)
        unit_seconds(reading.time_unit or "s")
        self.problems, self._predictions = problems, predictions
        self.classifier = Classifier(reading, predictions)
        self._tiers = self.classifier.tiers
        self._read_uems = functools.cache(read_uems)
        self.uems_used: set[Path] = set()
        # File -> its format, columns and unit, and whether that unit is only assumed.
        self._kinds: dict[Path, tuple[str, bool]] = {}
        # Kind of file -> those that were read, and the labels in them by class.
        self._read: dict[str, tuple[dict[Path, None], dict[str, dict[str, None]]]] = {}
        # Label -> the file, place and tier where it first occurs.
        self._unknown: dict[str, tuple[Path, int | str, str]] = {}
        # What was noticed -> the first file in which it was.
        self._notes: dict[str, Path] = {}

    def parse(self, path: Path) -> Annotation:
        """A file's rows as written. A reference's RTTM gains `ignore` rows from a UEM beside it."""
        format, found = parse_file(LabelFile(path, self._reading, self._predictions))
        if format is FORMATS["rttm"] and not self._predictions:
            found, used = within_uems(path, found, self._read_uems(path.parent))
            self.uems_used |= used
        layout = f" ({found.layout})" if found.layout else ""
        unit = f"{found.unit} (assumed)" if found.unit_assumed else found.unit
        self._kinds[path] = f"{format.title}{layout}, times in {unit}", found.unit_assumed
        return found

    def chosen_rows(self, path: Path, annotation: Annotation) -> Sequence[Row]:
        """The rows of the tiers that are to be read."""
        rows, tiers, alternatives = annotation.rows, annotation.tiers, annotation.alternatives
        for message in annotation.notes:
            self._note(path, message)
        if not tiers:
            return rows
        present = {folded(tier) for tier in tiers}
        # Our own output has a tier for each class; flags meant for other files pass it by.
        own = present <= set(TARGETS) and all(row.label == row.tier for row in rows)
        wanted = set() if own and self._predictions else self._tiers.keys()
        lacking = sorted(wanted - present)
        if lacking and not (own or self._predictions):
            raise unknown("tier", lacking[0], tiers, f" in {path}")
        if present & wanted:
            rows = self._named_tiers(path, annotation)
        else:
            if alternatives:
                self._refuse_alternatives(path, annotation)
            if lacking:
                self._note(path, f"has no tier {quoted(lacking[0])}, so all its tiers are read")
        sources: dict[str | None, dict[str, None]] = {}
        for row, label in zip(rows, self.classifier.classes(rows), strict=True):
            if row.end > row.start:
                sources.setdefault(label, {})[row.tier] = None
        for label, marking in sources.items():
            names = [tier for tier in marking if folded(tier) not in self._tiers]
            if len(names) > 1 and label not in (None, BACKGROUND) and not alternatives:
                shown = listing(map(quoted, names))
                self._note(path, f"tiers {shown} all mark {label}; --tier picks one of them")
        return rows

    def segments(self, path: Path, rows: Sequence[Row], duration: float | None) -> list[Segment]:
        """One recording's rows, checked against its `duration` in seconds if that is known."""
        kind, unit_assumed = self._kinds[path]
        files, mapping = self._read.setdefault(kind, ({}, {}))
        files[path] = None
        found, limit = [], UNTIL_THE_END if duration is None else duration
        for row, label in zip(rows, self.classifier.classes(rows), strict=True):
            start, end, written, place, _, tier, _ = row
            if end == UNTIL_THE_END:
                start, end = min(start, limit), limit
                if start == end:
                    continue
            try:
                segment = checked_segment(start, end, label or "", duration)
            except ValueError as error:
                fix = _TABLE_OPTIONS if "start " in kind else ""
                self.problems.append(located(path, place, f"{error}{fix}"))
                continue
            if start != end:
                mapping.setdefault(label or "unknown", {})[written] = None
            if label == BACKGROUND:
                continue
            if start == end:
                self._note(path, "point labels have no length, so they mark no event")
            elif label is None:
                self._unknown.setdefault(written, (path, place, tier))
            elif segment.end > segment.start:
                found.append(segment)
        if unit_assumed and duration is None:
            self._check_unit(path, found)
        return sorted(found)

    def finish(self) -> None:
        for message, path in self._notes.items():
            note(located(path, None, message))
        for how, labels in self.classifier.assumed.items():
            note(f"{how}: {listing(map(quoted, labels))}.{encoding_hint(labels)}")
        if self._unknown:
            self.problems.insert(0, self._unknown_labels())

    def summary(self) -> list[str]:
        """How each kind of file was read: a line for its columns and unit, one for its labels."""
        lines = []
        for kind, (files, mapping) in self._read.items():
            more = f" and {len(files) - 1} more" if len(files) > 1 else ""
            lines.append(f"{next(iter(files)).name}{more}: {kind}")
            shown = [f"{listing(map(quoted, labels), 5)} -> {to}" for to, labels in mapping.items()]
            if shown:
                lines.append("  " + "; ".join(shown))
        return lines

    def _note(self, path: Path, message: str) -> None:
        self._notes.setdefault(message, path)

    def _check_unit(self, path: Path, segments: Sequence[Segment]) -> None:
        """With no audio to check against, refuse events that are too long to be in seconds."""
        scale = 1 if all(s.start.is_integer() and s.end.is_integer() for s in segments) else 5
        for label in sorted({segment.label for segment in segments}.intersection(CLASSES)):
            lengths = [end - start for start, end, name in segments if name == label]
            mean = sum(lengths) / len(lengths)
            if mean > scale * (_LONG_SPEECH if label == SPEECH else _LONG_SOUND):
                self.problems.append(
                    f"{path}: in seconds, each {label} would last {mean:.0f} s on average, so the "
                    "times may be milliseconds or samples. Add --time-unit ms, their rate as in "
                    "--time-unit 16000Hz, or --time-unit s."
                )
                return

    def _named_tiers(self, path: Path, annotation: Annotation) -> list[Row]:
        """`NAME` shuts out the other tiers. `NAME=CLASS` leaves in those that mark a class."""
        kept = {tier for tier in annotation.tiers if folded(tier) in self._tiers}
        if all(self._tiers.values()):
            if not annotation.alternatives:
                kept |= {row.tier for row in annotation.rows if self.classifier.names_a_class(row)}
                kept |= {tier for tier in annotation.tiers if usual_class(tier) == BREATH}
            if others := sorted({row.tier for row in annotation.rows} - kept):
                shown = listing(map(quoted, others))
                self._note(path, f"not reading tier {shown}; --tier adds one")
        return [row for row in annotation.rows if row.tier in kept]

    def _refuse_alternatives(self, path: Path, annotation: Annotation) -> None:
        """Annotators or sheets may share a file as long as each has its own recordings."""
        first: dict[str, str] = {}
        unnamed = annotation.alternatives == "sheets" and not annotation.recordings
        advice = " If each is a recording, name it after its file, as in a.wav." if unnamed else ""
        for row in annotation.rows:
            if first.setdefault(row.recording, row.tier) != row.tier:
                raise InputError(
                    f"{path}: holds several {annotation.alternatives} for one recording "
                    f"({listing(map(quoted, annotation.tiers))}). Choose with "
                    f"--tier {argument(first[row.recording])}; repeat the flag to combine them."
                    + advice
                )

    def _unknown_labels(self) -> str:
        label, (path, place, tier) = next(iter(self._unknown.items()))
        found = listing(map(quoted, self._unknown), most=30)
        problem = f"unknown label {quoted(label)}" if label else "this row has no label"
        example = f"{label}=ignore" if label.isprintable() and len(label) < 60 else "FROM=TO"
        advice = (
            f"{problem}. Labels without a class: {found}. Map each to one of "
            f"{', '.join(TARGETS)}, as in --label {argument(example)}, or all of them with "
            '--label "*=background"'
        )
        if tier:
            whole = argument(f"{plain(tier)}={usual_class(tier) or SPEECH}")
            advice += (
                f". Its tier is {quoted(tier)}: map that whole with --tier {whole}, or name another"
            )
        return located(path, place, advice) + encoding_hint(self._unknown)
