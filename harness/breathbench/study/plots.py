"""Bland-Altman plots."""

import textwrap
from collections.abc import Iterable
from math import ceil, isfinite

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from breathbench.core.errors import unknown
from breathbench.reports.plotting import Picture, drawing, printable, saved
from breathbench.reports.tables import score_cell
from breathbench.scoring.summary import MEASURES
from breathbench.study.report import Agreement, caption

_LINES = {
    "upper_limit": ("+1.96 SD", "--", "#d55e00"),
    "bias": ("bias", "-", "#0072b2"),
    "lower_limit": ("\N{MINUS SIGN}1.96 SD", "--", "#d55e00"),
}
_PANEL_INCHES = 4.6, 3.2


def plot_agreement(
    agreement: Agreement, format: str = "png", *, measures: Iterable[str] = ()
) -> Picture:
    """Bland-Altman plots as a `png`, `svg` or `pdf` file, with a panel for each of the `measures`.

    The default is every measure. A point is a recording, and the bands are 95% intervals.
    """
    known = [name for name in agreement.statistics["measure"].unique() if name in MEASURES]
    names = list(dict.fromkeys([measures] if isinstance(measures, str) else measures)) or known
    for name in set(names).difference(known):
        raise unknown("measure", name, known)
    columns = len(names) if len(names) < 4 else 2 if len(names) == 4 else 3
    rows, (subject, notes) = ceil(len(names) / columns), caption(agreement.statistics)
    text = printable(" ".join([f"{subject}.", "Bands: 95% intervals over speakers.", *notes]))
    lines = textwrap.wrap(text, 80 * columns)
    size = _PANEL_INCHES[0] * columns, _PANEL_INCHES[1] * rows + 0.14 * len(lines)
    with drawing(**{"font.size": 9}):
        figure = Figure(figsize=size, dpi=300 if columns < 3 else 150, layout="constrained")
        for index, name in enumerate(names, 1):
            _draw(figure.add_subplot(rows, columns, index), agreement, name)
        figure.supxlabel("\n".join(lines), x=0.01, ha="left", fontsize=7.5, color="#444444")
        return saved(figure, format)


def _draw(axes: Axes, agreement: Agreement, name: str) -> None:
    pairs = agreement.pairs[agreement.pairs["measure"] == name]
    rows = agreement.statistics[agreement.statistics["measure"] == name]
    cells = {record["statistic"]: score_cell(record) for record in rows.to_dict("records")}
    axes.axhline(0, color="#999999", linewidth=0.6)
    ticks: dict[float, str] = {}
    for statistic, (label, style, colour) in _LINES.items():
        if isfinite((cell := cells[statistic]).value):
            axes.axhline(cell.value, color=colour, linestyle=style, linewidth=1)
            if statistic == "bias" or cell.value != cells["bias"].value:
                ticks[cell.value] = f"{label}\n{cell.value:z.3g}".replace("-", "\N{MINUS SIGN}")
        if pd.notna(cell.low):
            axes.axhspan(cell.low, cell.high, color=colour, alpha=0.1, linewidth=0)
    reference, other = pairs["reference"], pairs["other"]
    axes.scatter(
        (reference + other) / 2, other - reference, 14, "#222222", alpha=0.7, lw=0, zorder=3
    )
    # With few speakers, the whole of the bands would flatten the points.
    shown = [0, *ticks, *(other - reference)]
    margin = 0.3 * (max(shown) - min(shown)) or 1
    axes.set_ylim(min(shown) - margin, max(shown) + margin)
    axes.secondary_yaxis("right").set_ticks(list(ticks), list(ticks.values()), fontsize=7.5)
    axes.set_title(
        f"{MEASURES[name].title}\nICC {cells['icc']}, n = {len(pairs)}", loc="left", fontsize=9
    )
    axes.set(xlabel="Mean of the two", ylabel="Other \N{MINUS SIGN} reference")
