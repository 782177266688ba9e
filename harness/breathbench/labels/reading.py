"""Reading one recording's label file, in any format."""

from pathlib import Path

from breathbench.core.errors import InputError, listing
from breathbench.core.problems import Problems
from breathbench.core.segments import Segment
from breathbench.labels.interpreting import Interpreter
from breathbench.labels.options import Reading


def read_labels(
    path: str | Path, reading: Reading | None = None, *, duration: float | None = None
) -> list[Segment]:
    """One recording's sounds and `ignore` segments, in seconds and in order of time.

    Background and point labels are left out. Given the audio's `duration` in seconds, a row that
    ends well after it is an InputError, as is any other fault; the message names the file and line.

    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     _ = (path := Path(folder, "visit.csv")).write_text("1,500,900,b")
    ...     read_labels(path, Reading({"b": "breath"}, columns="-,start,end,label", time_unit="ms"))
    [Segment(start=0.5, end=0.9, label='breath')]
    """
    path, problems = Path(path), Problems()
    interpreter = Interpreter(reading, problems)
    annotation = interpreter.parse(path)
    if len(annotation.recordings) > 1:
        raise InputError(
            f"{path}: holds several recordings ({listing(annotation.recordings)}), where one is "
            "needed. Read it as a collection, or split it."
        )
    segments = interpreter.segments(path, interpreter.chosen_rows(path, annotation), duration)
    interpreter.finish()
    problems.raise_any()
    return segments
