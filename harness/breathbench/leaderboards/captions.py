"""What every format says about a board, besides its scores."""

import re
from collections.abc import Sequence

import pandas as pd

from breathbench.core.messages import counted
from breathbench.core.names import numbered, untuned
from breathbench.leaderboards.model import Board
from breathbench.scoring.intervals import ALPHA
from breathbench.scoring.metrics import METRICS

FEW_SPEAKERS = 10
GUIDED = "\N{DAGGER}"


def titled(boards: Sequence[Board]) -> dict[str, Board]:
    """Real recordings first, and of those any that mark several classes. Each has its own name."""
    boards = sorted(
        boards, key=lambda b: (b.caveats.synthetic, b.caveats.is_spliced, -len(b.labels[:2]))
    )
    names = (", ".join(filter(None, [b.caveats.dataset, b.caveats.condition])) for b in boards)
    return dict(zip(numbered(names), boards, strict=True))


def kind(board: Board) -> str:
    if board.caveats.synthetic:
        return "synthetic data"
    return "spliced data" if board.caveats.is_spliced else "real recordings"


def facts(board: Board) -> dict[str, str]:
    known = {
        "Dataset": board.description,
        "Separate board": board.apart and f"It differs in {board.apart}.",
        "Verified": "Every prediction was scored again for this board." * board.verified,
        "Licence": board.licence,
        "Citation": board.citation,
        "Fingerprint": board.fingerprint[:12],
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
    best = {"zero": "nearest to zero"}.get(first := METRICS[board.metric].best, first)
    return f"{METRICS[board.metric].title(board.label)} ({best} first)"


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


def guided(board: Board) -> list[str]:
    """The segmenters that name this dataset among the data that chose their settings."""
    named = re.compile(rf"(?<![\w-]){re.escape(board.caveats.dataset)}(?![\w-])", re.IGNORECASE)
    chosen_on = zip(board.names, board.segmenters["settings_chosen_on"], strict=True)
    return [name for name, data in chosen_on if named.search(data)]


def guided_note(*boards: Board) -> list[str]:
    said = f"{GUIDED} The dataset helped to choose its design or defaults, and so favours it."
    return [said] if any(map(guided, boards)) else []


def ties(board: Board) -> dict[str, list[str]]:
    """For each ranked segmenter, those that the test cannot separate from it."""
    ranked = set(board.figures["segmenter"][board.figures["rank"].notna()])
    return {
        name: [other for other, p in zip(board.names, row, strict=True) if p > ALPHA]
        for name, row in zip(board.names, board.p_values.to_numpy(), strict=True)
        if name in ranked
    }


def tied_with(name: str, every: dict[str, list[str]]) -> str:
    """By name, or by those that are left if they are fewer."""
    tied = every[name]
    rest = [other for other in every if other != name and other not in tied]
    if len(tied) < 3 or len(tied) <= len(rest) + 1:
        return _names(tied) or "none"
    return f"all but {_names(rest)}" if rest else "all others"


def verdict(board: Board) -> list[str]:
    if board.absent:
        return [f"The labels have no {board.absent} here, so nothing is ranked."]
    if len(every := ties(board)) < 2:
        return []
    leader = next(iter(every))
    if not (tied := every[leader]):
        said = [f"First place is clear: {leader} is ahead of every other segmenter."]
    else:
        said = [f"First place is open: {leader} is tied with {tied_with(leader, every)}."]
        rows = ranked_differences(board)
        alone = list(rows["other"][(rows["segmenter"] == leader) & (rows["p_value"] > ALPHA)])
        alone = [name for name in alone if name != leader]
        if len(rows) and len(alone) < len(tied):
            pairs, fewer = (
                len(every) * (len(every) - 1) // 2,
                tied_with(leader, every | {leader: alone}),
            )
            said.append(f"Without correcting for all {pairs} pairs, it is tied with {fewer}.")
    said += ["This dataset helped to choose its settings."] * (leader in guided(board))
    return [" ".join(said)]


def ranked_differences(board: Board) -> pd.DataFrame:
    rows = board.differences
    return rows[(rows["label"] == board.label) & (rows["metric"] == board.metric)]


def _names(names: list[str]) -> str:
    """A segmenter that is there at its defaults and tuned is named once."""
    twice = {untuned(name) for name in names if name != untuned(name) and untuned(name) in names}
    shown = (f"{untuned(name)} (both)" if untuned(name) in twice else name for name in names)
    return ", ".join(dict.fromkeys(shown))
