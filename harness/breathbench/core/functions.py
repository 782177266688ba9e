"""A plain function as a segmenter."""

import re
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, TypeAlias

from breathbench.core.errors import InputError
from breathbench.core.segmenter import Segmenter

if TYPE_CHECKING:
    from breathbench.core.samples import Samples

# From mono samples at 16 kHz to (start, end, label), in seconds.
SegmentFunction: TypeAlias = Callable[["Samples"], Iterable[tuple[float, float, str]]]
# A spec such as `silero:threshold=0.3`, an object or a function.
SegmenterLike: TypeAlias = str | Segmenter | SegmentFunction


def function_segmenter(function: SegmentFunction) -> Segmenter:
    """It has the function's name. Nothing says what a function reads, so it is never cached."""
    if isinstance(function, type) or not callable(function):
        raise InputError(
            f"{function!r} is no segmenter. Give a name, a function, or a Segmenter object."
        )
    named = getattr(function, "func", function)  # through functools.partial
    members = {
        "name": re.sub(r"\W", "", getattr(named, "__name__", type(named).__name__)),
        "__doc__": named.__doc__,
        "__module__": __name__,
        "segment": lambda self, samples: function(samples),
    }
    segmenter: Segmenter = type("Function", (Segmenter,), members)()
    return segmenter
