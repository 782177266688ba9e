"""The names under which tables show segmenters."""

from collections.abc import Iterable

# Ends the name of a segmenter whose settings the run chose.
TUNED = " (tuned)"


def untuned(name: str) -> str:
    """The name of the same segmenter at its defaults."""
    return name.replace(TUNED, "", 1)


def numbered(names: Iterable[str], taken: Iterable[str] = ()) -> list[str]:
    """The names, with a number after each that has been used already."""
    used, distinct = set(taken), []
    for name in names:
        candidate, number = name, 1
        while candidate in used:
            number += 1
            candidate = f"{name} #{number}"
        used.add(candidate)
        distinct.append(candidate)
    return distinct
