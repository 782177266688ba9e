"""`review`: from a dataset to a folder of labels that people have checked."""

import os
import unicodedata
import webbrowser
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Unpack

import pandas as pd

from breathbench.core.errors import InputError, listing, refuse_misspelt, unknown
from breathbench.core.messages import argument, note
from breathbench.core.segmenter import Segmenter
from breathbench.core.segments import SPEECH
from breathbench.dataset.dataset import Dataset, Recording
from breathbench.dataset.loading import as_dataset
from breathbench.dataset.review_record import read_record
from breathbench.execution.options import ExecutionOptions
from breathbench.execution.pool import open_pool
from breathbench.files.text import REVIEW_RECORD
from breathbench.reviews.folder import EXTENSION, ReviewFolder
from breathbench.reviews.opening import open_review
from breathbench.reviews.starts import Start, from_labels_or_drafts, from_two_raters


def review(
    dataset: Dataset | str | Path,
    out: str | Path | None = None,
    *,
    rater: str = "",
    segmenter: str | Segmenter | None = None,
    blank: bool = False,
    consensus_of: Sequence[str | Path] = (),
    praat: bool = False,
    mark_reviewed: str | Iterable[str] = (),
    serve: bool | None = None,
    browser: bool = True,
    **options: Unpack[ExecutionOptions],
) -> pd.DataFrame:
    """Correct a dataset's labels in the browser, until Ctrl-C or the page's Finish button.

    `out` gets a TextGrid for each recording, and is itself a dataset; give it as `dataset` to carry
    on. Labels start as the dataset's own, or else as the default segmenter's drafts. Instead they
    can be those of a `segmenter`, `blank`, or the `consensus_of` two raters' folders.

    `praat` writes WAV copies, and `mark_reviewed` takes recordings' names or wildcards. With
    either, or with `serve=False`, there is no page. Without `browser`, its address is only printed.

    Returns a row for each recording: `recording`, `status`, `reviewed_by` and `drafted_by`.

    >>> done = review("demo", "checked", rater="first rater", mark_reviewed="flite-awb-*")
    >>> done["status"].tolist()[:4]
    ['reviewed', 'reviewed', 'reviewed', 'draft']
    """
    refuse_misspelt(options, ExecutionOptions)
    if sum(map(bool, (segmenter, blank, consensus_of))) > 1:
        raise InputError("--segmenter, --blank and --from each say where labels start. Choose one.")
    if consensus_of and (isinstance(consensus_of, str | Path) or len(consensus_of) != 2):
        raise InputError("A consensus is of two raters. Give --from twice, each with a folder.")
    loaded = as_dataset(dataset, drafts=True)
    if not out and not (loaded.folder / REVIEW_RECORD).is_file():
        raise InputError("Add --out DIR, a new folder for the reviewed labels.")
    path = Path(out).expanduser() if out else loaded.folder

    def start(recordings: Sequence[Recording]) -> Mapping[str, Start]:
        if (segmenter or blank or consensus_of) and read_record(path):
            note(f"Carrying on with the labels in {path}. To start afresh, give another --out.")
        if blank or not recordings:
            return {recording.id: Start() for recording in recordings}
        if consensus_of:
            return from_two_raters(loaded, consensus_of)
        with open_pool(options) as pool:
            return from_labels_or_drafts(loaded, recordings, segmenter, pool)

    folder = open_review(loaded, path, start)
    patterns = [mark_reviewed] if isinstance(mark_reviewed, str) else list(mark_reviewed)
    if praat:
        from breathbench.reviews.praat import write_copies

        write_copies(folder)
    if patterns:
        _mark(folder, patterns, rater)
    if not (praat or patterns) if serve is None else serve:
        _serve(folder, rater, browser)
    record = read_record(path)
    rows = [
        (name, status.status, ", ".join(status.reviewed_by), "; ".join(status.drafted_by))
        for name in folder.recordings
        for status in [record[name]]
    ]
    return pd.DataFrame(rows, columns=["recording", "status", "reviewed_by", "drafted_by"])


def _mark(folder: ReviewFolder, patterns: Iterable[str], rater: str) -> None:
    """A pattern is a recording's name, that of its audio, its label file, or has wildcards."""
    names: list[str] = []
    for pattern in patterns:
        wanted = unicodedata.normalize("NFC", pattern).removesuffix(EXTENSION)
        file = os.path.realpath(pattern)
        exact = [
            name
            for name, recording in folder.recordings.items()
            if wanted in (name, recording.audio.name)
            or file == os.path.realpath(folder.label_file(name))
        ]
        if not (found := exact or [n for n in folder.recordings if fnmatchcase(n, wanted)]):
            raise unknown("recording", pattern, folder.recordings)
        names += found
    with folder.locked():
        if undecided := [name for name in names if _is_undecided(folder, name)]:
            raise InputError(
                f"The raters disagree on {listing(undecided)}, and nobody has decided. "
                f"Do that in `breathbench review {argument(str(folder.path))}`."
            )
        # Reading them also refuses a file that `run` could not read.
        if undone := [n for n in names if any(folder.progress(n).saved_over(folder.segments(n)))]:
            note(f"Saved over edits from the page, which can restore them: {listing(undone)}.")
        if empty := [name for name in names if not folder.segments(name)]:
            note(f"These have no labels, and now count as having no sounds: {listing(empty)}.")
        folder.mark(names, "reviewed", rater)


def _is_undecided(folder: ReviewFolder, name: str) -> bool:
    """Whether a consensus has open disagreements, and nobody has changed its labels in Praat."""
    progress = folder.progress(name)
    if not progress.raters or all(doubt.settled for doubt in progress.doubts):
        return False
    (_, first), (_, second) = progress.raters
    return (
        set(first)
        <= set(folder.segments(name))
        <= {*first, *(s for s in second if s.label == SPEECH)}
    )


def _serve(folder: ReviewFolder, rater: str, browser: bool) -> None:
    from breathbench.reviews.server import serving

    with serving(folder, rater) as server, suppress(KeyboardInterrupt):
        print(server.url, flush=True)
        note(f"Review at that address. Each edit is saved in {folder.path}. Ctrl-C stops.")
        if browser:
            webbrowser.open(server.url)
        while not server.finished.wait(0.2):  # Windows holds back Ctrl-C in a wait
            pass
