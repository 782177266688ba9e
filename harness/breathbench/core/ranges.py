"""The values that tuning may give a parameter."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Self

from breathbench.core.errors import InputError


@dataclass(frozen=True)
class Range:
    """Listed values, or all the numbers between two.

    >>> print(Range.of((0.1, 0.9), float), Range.of("10,20,30", int), Range.of("-6..6", int))
    0.1..0.9 10,20,30 -6..6
    """

    values: tuple[Any, ...]
    listed: bool

    @classmethod
    def of(cls, given: str | Iterable[Any], convert: Callable[[Any], Any]) -> Self:
        """From a pair or `LOW..HIGH`, or from a list or `A,B,C`."""
        if isinstance(given, str):
            pair = ".." in given and not {",", "/", "\\"} & set(given)
            parts = [part.strip() for part in given.split(".." if pair else ",")]
            given = tuple(parts) if pair else parts
        values = tuple(map(convert, given if isinstance(given, Iterable) else [given]))
        if not isinstance(given, tuple) and values:
            return cls(tuple(v for i, v in enumerate(values) if v not in values[:i]), True)
        numbers = all(type(value) in (int, float) for value in values)
        if not (numbers and len(values) == 2 and values[0] < values[1]):
            raise InputError(
                f"{'..'.join(map(str, values)) or 'Nothing'} is no range. Give two rising numbers "
                "as LOW..HIGH, or a list as A,B,C. In Python, give a pair or a list."
            )
        return cls(values, False)

    def at(self, share: float) -> Any:
        """The value that lies this share of the way along, where 0 <= share < 1.

        Numbers are rounded, to be read and typed. Two decades or more are spread by their logs.

        >>> Range((0.1, 0.9), False).at(0.3), Range((1e-4, 1.0), False).at(0.5)
        (0.34, 0.01)
        """
        if self.listed:
            return self.values[int(share * len(self.values))]
        low, high = self.values
        if 0 < low <= high / 100:
            value = float(f"{low * (high / low) ** share:.2g}")
        elif isinstance(low, int):
            value = low + int(share * (high - low + 1))
        else:
            digits = 2 - int(f"{high - low:e}".partition("e")[2])
            value = round(low + share * (high - low), digits) + 0.0  # never -0.0
        return type(low)(min(max(value, low), high))

    def spans(self, value: object) -> bool:
        low, high = self.values[0], self.values[-1]
        return not self.listed and isinstance(value, int | float) and low <= value <= high

    def __str__(self) -> str:
        return ("," if self.listed else "..").join(map(str, self.values))
