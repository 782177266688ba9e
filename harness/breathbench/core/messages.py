"""Notes and progress bars. Both go to standard error, which keeps standard output for results."""

import logging
import sys
from collections.abc import Iterable
from typing import TypeVar

T = TypeVar("T")


def note(message: str) -> None:
    """Tell the user something that is not a result. The ``breathbench`` logger can silence it."""
    logging.getLogger("breathbench").warning(message)


def progress(items: Iterable[T], description: str, total: int | None = None) -> Iterable[T]:
    """Iterate behind a bar, which shows only on a terminal and only when there is a wait."""
    if total in (0, 1) or not (sys.stderr and sys.stderr.isatty()):
        return items
    from tqdm import tqdm

    return tqdm(items, desc=description, total=total, leave=False, delay=0.5)
