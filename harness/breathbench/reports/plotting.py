"""Pictures as files, which a notebook shows."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from breathbench.core.errors import unknown
from breathbench.files.escaping import plain
from breathbench.files.guard import SIGNATURE

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# By format. Without a date, the same figure gives the same file.
METADATA: dict[str, dict[str, Any]] = {
    "png": {"Software": SIGNATURE},
    "svg": {"Creator": SIGNATURE, "Date": None},
    "pdf": {"Creator": SIGNATURE, "CreationDate": None},
}


class Picture(bytes):
    """The bytes of a PNG, SVG or PDF file. A notebook shows the first two."""

    caption = ""

    @property
    def format(self) -> str:
        return {b"\x89PNG": "png", b"%PDF": "pdf"}.get(self[:4], "svg")

    def __repr__(self) -> str:
        return f"<{self.format.upper()} picture, {len(self) / 1000:,.0f} kB>"

    def _repr_png_(self) -> bytes | None:
        return bytes(self) if self.format == "png" else None

    def _repr_svg_(self) -> str | None:
        return self.decode() if self.format == "svg" else None


@contextmanager
def drawing(**settings: Any) -> Iterator[None]:
    """matplotlib's settings for making and saving a figure, in which users' text stays text."""
    import matplotlib  # slow to import

    # Journals refuse the default Type 3 fonts.
    fixed: Any = {"pdf.fonttype": 42, "svg.hashsalt": ""}
    fixed |= {"text.parse_math": False, "text.usetex": False}
    with matplotlib.rc_context(fixed | settings), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


def printable(text: str) -> str:
    """One line, without the lone surrogates that a file's name can hold and a font cannot."""
    return plain(text).encode(errors="replace").decode()


def saved(figure: "Figure", format: str) -> Picture:
    if format not in METADATA:
        raise unknown("picture format", format, METADATA)
    figure.savefig(file := io.BytesIO(), format=format, metadata=METADATA[format])
    return Picture(file.getvalue())
