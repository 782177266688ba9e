"""A line for each segmenter, metric and rule on some boards, from its own definition."""

import re
from collections.abc import Iterable, Sequence

from breathbench.core.names import untuned
from breathbench.leaderboards.model import ALL_SPEECH, Board
from breathbench.leaderboards.tables import speed_cell
from breathbench.scoring.bootstrap import RESAMPLES
from breathbench.scoring.intervals import ALPHA
from breathbench.scoring.metrics import Metric


def segmenters(boards: Sequence[Board]) -> dict[str, str]:
    """One that differs between boards, as it does when it is trained on each, has each account."""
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
            speed = f" Speed: {speed_cell(r['speed'])} real time." if r["speed"] > 0 else ""
            own = accounts.setdefault(untuned(r["segmenter"]), {})
            own.setdefault(account := " ".join(filter(None, parts)), account + speed)
    lines = {name: " On another board: ".join(own.values()) for name, own in accounts.items()}
    return lines | {ALL_SPEECH: "Calls every recording speech from end to end. It is not ranked."}


def terms(boards: Sequence[Board], metrics: Iterable[Metric]) -> dict[str, str]:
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
