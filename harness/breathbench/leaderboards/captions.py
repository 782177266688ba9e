"""What every format says about its boards, besides their scores."""

import re
from collections.abc import Iterable, Sequence
from math import isnan

from breathbench.core.messages import counted
from breathbench.core.names import numbered, untuned
from breathbench.leaderboards.board import ALL_SPEECH, GUIDED, Board
from breathbench.scoring.bootstrap import RESAMPLES
from breathbench.scoring.intervals import ALPHA
from breathbench.scoring.metrics import METRICS, Metric

FEW_SPEAKERS = 10


def titled(boards: Sequence[Board]) -> dict[str, Board]:
    """Real recordings first, and of those any that mark several classes. Each has its own name."""
    boards = sorted(
        boards, key=lambda b: (b.caveats.synthetic, b.caveats.is_spliced, -min(len(b.labels), 2))
    )
    names = (", ".join(filter(None, [b.dataset.name, b.caveats.condition])) for b in boards)
    return dict(zip(numbered(names), boards, strict=True))


def kind(board: Board) -> str:
    if board.caveats.synthetic:
        return "synthetic data"
    return "spliced data" if board.caveats.is_spliced else "real recordings"


def facts(board: Board) -> dict[str, str]:
    known = {
        "Dataset": board.dataset.description,
        "Separate board": board.apart and f"It differs in {board.apart}.",
        "Verified": "Every prediction was scored again for this board." if board.verified else "",
        "Licence": board.dataset.licence,
        "Citation": board.dataset.citation,
        "Fingerprint": board.dataset.fingerprint[:12],
    }
    return {name: text for name, text in known.items() if text}


def provenance(board: Board) -> str:
    made_by = board.caveats.labelled_by.rstrip(".") or "not stated (labelled_by in dataset.toml)"
    return (
        f"Labels made by: {made_by}. {size(board)}. "
        f"In brackets: 95% intervals over {resampled(board)}."
    )


def size(board: Board) -> str:
    speakers = f", {counted(board.speakers, 'speaker')}" if board.speakers else ""
    length = f"{board.seconds / 60:,.1f} minutes"
    return f"{counted(board.recordings, 'recording')}{speakers}, {length}"


def figure(board: Board) -> str:
    best = METRICS[board.metric].best
    return f"{board.ranked_by} ({'nearest to zero' if best == 'zero' else best} first)"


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


def guided_note(*boards: Board) -> list[str]:
    said = f"{GUIDED} The dataset helped to choose its design or defaults, and so favours it."
    return [said] if any(board.guided for board in boards) else []


def tied_with(board: Board, name: str, tied: list[str]) -> str:
    """The `tied` by name, or by those that are left if they are fewer."""
    rest = [other for other in board.ties if other != name and other not in tied]
    if len(tied) < 3 or len(tied) <= len(rest) + 1:
        return _names(tied) or "none"
    return f"all but {_names(rest)}" if rest else "all others"


def verdict(board: Board) -> list[str]:
    if board.absent:
        return [f"The labels have no {board.absent} here, so nothing is ranked."]
    if (ranked := len(board.ties)) < 2:
        return []
    leader, tied = next(iter(board.ties.items()))
    said = f"First place is clear: {leader} is ahead of every other segmenter."
    if tied:
        said = f"First place is open: {leader} is tied with {tied_with(board, leader, tied)}."
    alone = [b for b in tied if not board.leads or board.leads[leader, b]["p_value"] > ALPHA]
    if alone != tied:
        pairs, fewer = ranked * (ranked - 1) // 2, tied_with(board, leader, alone)
        said += f" Without correcting for all {pairs} pairs, it is tied with {fewer}."
    if leader in board.guided:
        said += " This dataset helped to choose its settings."
    return [said]


def speed(times: float) -> str:
    if isnan(times):
        return "-"
    return f"{times:,.0f}x" if times >= 10 else f"{times:.2g}x"


def segmenters(boards: Sequence[Board]) -> dict[str, str]:
    """A line for each. One that differs between boards, as when trained on each, has several."""
    accounts: dict[str, dict[str, str]] = {}
    for board in boards:
        for r in board.segmenters.sort_values("segmenter").to_dict("records"):
            # The corpora alone. The table of segmenters has their sizes and labels.
            bare = re.sub(r" \([^()]*\)", "", r["training_data"])
            corpora = dict.fromkeys(re.split(r"; | \+ ", bare))
            parts = [
                r["summary"],
                r["training_data"] and f"Trained on: {'; '.join(corpora)}.",
                f"Settings chosen on: {r['settings_chosen_on'] or 'not declared'}.",
            ]
            pace = f" Speed: {speed(r['speed'])} real time." if r["speed"] > 0 else ""
            own = accounts.setdefault(untuned(r["segmenter"]), {})
            own.setdefault(account := " ".join(filter(None, parts)), account + pace)
    lines = {name: " On another board: ".join(own.values()) for name, own in accounts.items()}
    return lines | {ALL_SPEECH: "Calls every recording speech from end to end. It is not ranked."}


def terms(boards: Sequence[Board], metrics: Iterable[Metric]) -> dict[str, str]:
    """A line for each metric and rule, from its own definition."""
    lines = {metric.title("").strip(): metric.description for metric in metrics}
    if any(len(board.precision_recall) for board in boards):
        lines["AP"] = (
            "Average precision: the mean of time precision over all levels of time recall, as the "
            "threshold on the class's probability falls. It needs a segmenter that gives one."
        )
    return lines | {
        "ref. events, pred. events, pairs": "The number of events in the reference labels, the "
        "number predicted, and the number that pair one to one.",
        **{board.caveats.rule: board.rule.description for board in boards},
        "intervals": f"Speakers are resampled {RESAMPLES:,} times (seed {boards[0].seed}). A 95% "
        "interval shows how a figure would vary with other speakers like these. It does not allow "
        "for errors in the labels or for training a model again. A figure that rests on one "
        "speaker has none.",
        "tied with": "The data cannot separate the two, which is not to say that they are equal. "
        f"Each two are tested on the same resamples at the {ALPHA:.0%} level, with Holm's "
        'correction over a ranking\'s pairs. "(both)" is at the defaults and tuned.',
        "a dash": "A ratio with nothing to divide by, or a class that the labels do not mark.",
    }


def _names(names: list[str]) -> str:
    """A segmenter that is there at its defaults and tuned is named once."""
    twice = {untuned(name) for name in names if name != untuned(name) and untuned(name) in names}
    shown = (f"{untuned(name)} (both)" if untuned(name) in twice else name for name in names)
    return ", ".join(dict.fromkeys(shown))
