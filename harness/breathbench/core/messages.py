"""Notes and progress bars. Both go to standard error, which keeps standard output for results."""

import logging
import re
import shlex
import sys
from collections.abc import Iterable
from typing import TypeVar

T = TypeVar("T")


def note(message: str) -> None:
    """Tell the user something that is not a result. The ``breathbench`` logger can silence it."""
    logging.getLogger("breathbench").warning(message)


def counted(number: int, noun: str) -> str:
    """As in "1 speaker" or "1,200 recordings"."""
    return f"1 {noun}" if number == 1 else f"{number:,} {noun}s"


def argument(text: object) -> str:
    """One word of a suggested command, quoted so that cmd.exe, PowerShell and sh all take it.

    Where they share no spelling, as for a quote or a `$`, it is spelt for this system.
    """
    text = str(text)
    if re.fullmatch(r"[\w./][\w./:=+-]*", text):
        return text
    if sys.platform != "win32" and re.search(r'["$`!]|\\(\\|$)', text):
        return shlex.quote(text)
    # Windows takes a doubled quote for one, and halves the backslashes before a quote.
    return '"' + re.sub(r'(\\+)(?="|$)', r"\1\1", text).replace('"', '""') + '"'


def progress(items: Iterable[T], description: str, total: int | None = None) -> Iterable[T]:
    """Iterate behind a bar, which shows only on a terminal and only when there is a wait."""
    if total in (0, 1) or not (sys.stderr and sys.stderr.isatty()):
        return items
    from tqdm import tqdm

    return tqdm(items, desc=description, total=total, leave=False, delay=0.5)
