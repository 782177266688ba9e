"""Bland-Altman plots."""

import io
import textwrap
import warnings
from collections.abc import Iterable
from math import ceil, isfinite

import matplotlib
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from breathbench.core.errors import unknown
from breathbench.files.escaping import plain
from breathbench.files.guard import SIGNATURE
from breathbench.reports.tables import score_cell
from breathbench.scoring.summary import MEASURES
from breathbench.study.report import Agreement, caption

# By format. Without a date, the same result gives the same file.
_METADATA: dict[str, dict[str, str | None]] = {
    "png": {"Software": SIGNATURE},
    "svg": {"Creator": SIGNATURE, "Date": None},
    "pdf": {"Creator": SIGNATURE, "CreationDate": None},
}
_LINES = {
    "upper_limit": ("+1.96 SD", "--", "#d55e00"),
    "bias": ("bias", "-", "#0072b2"),
    "lower_limit": ("\N{MINUS SIGN}1.96 SD", "--", "#d55e00"),
}
_PANEL_INCHES = 4.6, 3.2


def plot_agreement(
    agreement: Agreement, format: str = "png", *, measures: Iterable[str] = ()
) -> bytes:
    """Bland-Altman plots as a `png`, `svg` or `pdf` file, with a panel for each of the `measures`.

    The default is every measure. A point is a recording, and the bands are 95% intervals.
    """
    if format not in _METADATA:
        raise unknown("picture format", format, _METADATA)
    known = [name for name in agreement.statistics["measure"].unique() if name in MEASURES]
    names = list(dict.fromkeys([measures] if isinstance(measures, str) else measures)) or known
    for name in set(names).difference(known):
        raise unknown("measure", name, known)
    columns = len(names) if len(names) < 4 else 2 if len(names) == 4 else 3
    rows, (subject, notes) = ceil(len(names) / columns), caption(agreement.statistics)
    text = plain(" ".join([f"{subject}.", "Bands: 95% intervals over speakers.", *notes]))
    lines = textwrap.wrap(text.encode(errors="replace").decode(), 72 * columns)
    size = _PANEL_INCHES[0] * columns, _PANEL_INCHES[1] * rows + 0.14 * len(lines)
    file = io.BytesIO()
    # Journals refuse matplotlib's default Type 3 fonts.
    settings = {"pdf.fonttype": 42, "svg.hashsalt": "", "text.parse_math": False, "font.size": 9}
    with matplotlib.rc_context(settings), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure = Figure(figsize=size, dpi=300 if columns < 3 else 150, layout="constrained")
        for index, name in enumerate(names, 1):
            _draw(figure.add_subplot(rows, columns, index), agreement, name)
        figure.supxlabel("\n".join(lines), x=0.01, ha="left", fontsize=7.5, color="#444444")
        figure.savefig(file, format=format, metadata=_METADATA[format])
    return file.getvalue()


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
    axes.scatter((reference + other) / 2, other - reference, 14, "#222222", alpha=0.7, linewidths=0)
    # With few speakers, the whole of the bands would flatten the points.
    shown = [0, *ticks, *(other - reference)]
    margin = 0.3 * (max(shown) - min(shown)) or 1
    axes.set_ylim(min(shown) - margin, max(shown) + margin)
    axes.secondary_yaxis("right").set_ticks(list(ticks), list(ticks.values()), fontsize=7.5)
    axes.set_title(
        f"{MEASURES[name].title}\nICC {cells['icc']}, n = {len(pairs)}", loc="left", fontsize=9
    )
    axes.set(xlabel="Mean of the two", ylabel="Other \N{MINUS SIGN} reference")
