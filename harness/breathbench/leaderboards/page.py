"""Boards as one HTML page that needs no other file and makes no request."""

import base64
import hashlib
import re
from collections.abc import Sequence
from importlib import resources
from math import isfinite

from jinja2 import Environment, PackageLoader, StrictUndefined

from breathbench.core.names import numbered
from breathbench.files import escaping
from breathbench.files.guard import SIGNATURE
from breathbench.leaderboards import captions, charts
from breathbench.leaderboards.merging import ALL_SPEECH
from breathbench.leaderboards.model import Board
from breathbench.leaderboards.tables import BoardTables
from breathbench.scoring.curves import BY_OVERLAP, BY_TOLERANCE
from breathbench.scoring.metrics import METRICS


def page(boards: Sequence[Board]) -> str:
    templates = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        finalize=lambda value: escaping.plain(value) if type(value) is str else value,
    )
    templates.filters["base64"] = _base64
    templates.filters["pieces"] = re.compile("(?<=[:,=])").split
    templates.tests["number"] = isfinite
    templates.globals.update(
        ALL_SPEECH=ALL_SPEECH,
        BY_OVERLAP=BY_OVERLAP,
        BY_TOLERANCE=BY_TOLERANCE,
        METRICS=METRICS,
        BoardTables=BoardTables,
        charts=charts,
        captions=captions,
    )
    files = resources.files(__package__) / "templates"
    script = (files / "page.js").read_text("utf-8")
    return templates.get_template("page.html").render(
        boards=boards,
        titles=numbered(board.caveats.data for board in boards),
        signature=SIGNATURE,
        style=(files / "page.css").read_text("utf-8"),
        script=script,
        script_hash=_base64(hashlib.sha256(script.encode()).digest()),
    )


def _base64(content: bytes) -> str:
    return base64.b64encode(content).decode()
