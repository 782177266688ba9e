"""An agreement, as tables for people, or records for programs."""

from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

from breathbench.core.messages import counted
from breathbench.reports.tables import Table, format_number, format_tables, score_cell
from breathbench.results.caveats import Caveats
from breathbench.scoring.summary import MEASURES

_LISTED = 10
# People who label independently hardly ever place both ends of an event on the same millisecond.
_COPIED = 0.1


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Agreement:
    """What `agree` found. `format_agreement` and `plot_agreement` present it."""

    # measure, statistic, value, low, high, recordings, and then who and what was compared.
    statistics: pd.DataFrame
    # recording, speaker, measure, reference, other: the points of the Bland-Altman plots.
    pairs: pd.DataFrame
    # recording, start, end, label, kind. Times are in seconds.
    disagreements: pd.DataFrame

    def __repr__(self) -> str:
        subject, notes = caption(self.statistics)
        iccs = self.statistics[self.statistics["statistic"] == "icc"].to_dict("records")
        rows = [[record["measure"], score_cell(record)] for record in iccs]
        notes.append("The rest is in .statistics, .pairs and .disagreements.")
        return Table(f"Agreement: {subject}", ["measure", "ICC(2,1)"], rows, notes).render("table")


def format_agreement(agreement: Agreement, format: str = "table") -> str:
    """The result of `agree` as `table`, `markdown`, `latex`, `csv` or `json`.

    The last two hold its `statistics`. Tables for people also list the longest disagreements.
    """
    return format_tables(_tables(agreement, format != "table"), agreement.statistics, format)


def caption(statistics: pd.DataFrame) -> tuple[str, list[str]]:
    """What was compared, and the notes that must go wherever the numbers do."""
    row, caveats = statistics.to_dict("records")[-1], Caveats.from_table(statistics)
    people = f"by {counted(row['speakers'], 'speaker')}" if row["speakers"] else "speakers unknown"
    notes = [
        f"{counted(row['recordings'], 'recording')} that both sides labelled "
        f"({people}), of the reference's {row['reference_recordings']}.",
        f"Reference labels: {row['labelled_by'] or 'source not stated'}.",
        f"Other labels: {row['other_labelled_by'] or 'source not stated'}.",
        *caveats.notes,
    ]
    if row["identical_share"] >= _COPIED:
        notes.append(
            f"{row['identical_share']:.0%} of the reference's events are the same on both sides to "
            "the millisecond, as when a draft is kept. That is no evidence of agreement."
        )
    return f"{row['other']}{caveats.marks(row['other'])} against {caveats.data}", notes


def _tables(agreement: Agreement, apart: bool) -> Iterator[Table]:
    subject, notes = caption(statistics := agreement.statistics)
    records = {(r["measure"], r["statistic"]): r for r in statistics.to_dict("records")}
    names = list(statistics["measure"].unique())

    def cells(name: str, *wanted: str) -> list[object]:
        return [score_cell(records[name, statistic]) for statistic in wanted]

    yield Table(
        f"Agreement of measures: {subject}",
        ["measure", "n", "reference", "bias", "lower limit", "upper limit", "ICC(2,1)"],
        [
            [
                MEASURES[name].title,
                records[name, "bias"]["recordings"],
                format_number(records[name, "reference_mean"]["value"]),
                *cells(name, "bias", "lower_limit", "upper_limit", "icc"),
            ]
            for name in names
            if name in MEASURES
        ],
        [
            "n: recordings with a value on both sides. Reference: its mean. Bias: other minus "
            "reference. Limits: bias ± 1.96 SD. In brackets: 95% intervals over speakers.",
            *notes,
        ],
    )
    yield Table(
        f"Agreement of labels: {subject} ({statistics['rule'].iloc[0]})",
        ["class", "event F1", "frame kappa"],
        [[name, *cells(name, "event_f1", "kappa")] for name in names if name not in MEASURES],
        # A table that goes into a paper is copied alone.
        notes * apart,
    )
    if len(places := agreement.disagreements):
        longest = places.loc[(places["end"] - places["start"]).nlargest(_LISTED).index].sort_index()
        yield Table(
            f"Disagreements: the longest {len(longest)} of {len(places):,}",
            ["recording", "class", "kind", "start (s)", "end (s)"],
            [
                [recording, label, kind.replace("_", " "), *map(format_number, (start, end))]
                for recording, start, end, label, kind, _ in longest.itertuples(index=False)
            ],
            ["--disagreements FILE saves them all."] * (len(places) > _LISTED),
            text_columns=3,
        )
