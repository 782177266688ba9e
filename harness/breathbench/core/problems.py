"""Collecting what is wrong with many files, so that one attempt shows all of it."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from breathbench.core.errors import InputError

_SHOWN = 10


class Problems(list[str]):
    """Messages, each of which names a place and a fix."""

    @contextmanager
    def catching(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self.append(str(error))

    def raise_any(self) -> None:
        if self:
            more = len(self) - _SHOWN
            rest = [f"... and {more} more. `breathbench validate` lists them."] if more > 0 else []
            raise InputError("\n".join([*self[:_SHOWN], *rest]))


def encoding_hint(texts: Iterable[str]) -> str:
    """For names that matched nothing: the code page of a short text can be mistaken."""
    ascii_only = all(text.isascii() for text in texts)
    return "" if ascii_only else " If those letters look wrong, save the file as UTF-8."


def quoted(text: str) -> str:
    """A user's text as it goes into a message: short, and with no control characters."""
    return repr(text if len(text) <= 60 else f"{text[:57]}...")
