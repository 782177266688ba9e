"""What every format says about a board, besides its scores."""

import numpy as np

from breathbench.leaderboards.merging import ALL_SPEECH
from breathbench.leaderboards.model import Board
from breathbench.results.caveats import counted
from breathbench.scoring.bootstrap import RESAMPLES
from breathbench.scoring.intervals import ALPHA
from breathbench.scoring.metrics import METRICS

FEW_SPEAKERS = 10


def method(seed: int) -> list[str]:
    return [
        f"Each figure has a 95% interval. Speakers are resampled {RESAMPLES:,} times (seed {seed}),"
        " and the spread goes into a score interval with Student's t, which allows for their "
        "number. It shows how the figure would vary with other speakers like these. It does not "
        "allow for errors in the labels or for training a model again.",
        "Each two segmenters are compared on the same resamples, with Holm's correction over all "
        f"the pairs in a table, at the {ALPHA:.0%} level. Tied ranks are the places that the test "
        "leaves open for a segmenter. A tie means that the data cannot separate two segmenters, "
        "not that they are equal.",
        f"{ALL_SPEECH} calls every recording speech from end to end, and is not ranked. A dash is "
        "a ratio with nothing to divide by, or a class that the labels do not mark. A figure has "
        "no interval if it rests on one speaker or recording.",
    ]


def facts(board: Board) -> dict[str, str]:
    known = {
        "Dataset": board.description,
        "Labels made by": labelled_by(board),
        "Rule": board.caveats.rule,
        "Data": size(board),
        "Licence": board.licence,
        "Citation": board.citation,
        "Fingerprint": board.fingerprint[:12],
    }
    return {name: text for name, text in known.items() if text}


def labelled_by(board: Board) -> str:
    return board.caveats.labelled_by.rstrip(".") or "not stated (labelled_by in dataset.toml)"


def size(board: Board) -> str:
    speakers = f", {counted(board.speakers, 'speaker')}" if board.speakers else ""
    length = f"{board.seconds / 60:,.1f} minutes"
    return f"{counted(board.recordings, 'recording')}{speakers}, {length}"


def ranked_by(board: Board) -> str:
    best = {"zero": "nearest to zero"}.get(first := METRICS[board.metric].best, first)
    return f"Ranked by {METRICS[board.metric].title(board.label)} ({best} first)"


def resampled(board: Board) -> str:
    """What the bootstrap drew: `speakers`, `recordings`, or both."""
    if not board.speakers or (board.speakers == 1 and not board.without_speaker):
        return "recordings"
    return "speakers and recordings" if board.without_speaker else "speakers"


def cautions(board: Board) -> list[str]:
    """What the intervals are worth, where that is less than a reader would assume."""
    units = board.speakers + board.without_speaker
    if board.recordings == 1:
        return ["One recording gives no intervals, and cannot separate segmenters."]
    if units == 1:
        return ["With one speaker, recordings are resampled: the intervals hold for nobody else."]
    said = []
    if board.without_speaker:
        which = counted(board.without_speaker, "recording") if board.speakers else "the recordings"
        said.append(
            f"No speaker id is known for {which}, so each is resampled alone. If they share "
            "speakers, the intervals are too narrow and some ties are missed."
        )
    if units < FEW_SPEAKERS:
        said.append(
            f"With only {units} {resampled(board)}, the intervals are wide and approximate, and "
            "even a large difference can be a tie."
        )
    return said


def verdict(board: Board) -> list[str]:
    p_values = board.p_values.dropna(how="all").dropna(how="all", axis=1)
    if p_values.empty:
        return []
    leader, *others = p_values.index
    neighbours = np.diagonal(p_values.to_numpy(), 1) > ALPHA
    tied = [name for name in others if p_values.loc[leader, name] > ALPHA]
    if not tied:
        lead = f"First place is clear: {leader} is ahead of every other segmenter."
    elif len(tied) == len(others):
        lead = "First place is open: the test cannot separate the leader from any other segmenter."
    else:
        lead = f"First place is open: {leader} is tied with {'; '.join(tied)}."
    return [f"{lead} Ties between neighbouring ranks: {neighbours.sum()} of {neighbours.size}."]
