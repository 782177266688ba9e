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
    """For names that matched nothing: text in another code page is read as Windows-1252."""
    latin = any("\x80" <= letter <= "\xff" for text in texts for letter in text)
    return " If those letters look wrong, save the file as UTF-8." if latin else ""


def quoted(text: str) -> str:
    """A user's text as it goes into a message: short, and with no control characters."""
    return repr(text if len(text) <= 60 else f"{text[:57]}...")
