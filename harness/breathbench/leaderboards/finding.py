"""Finding results, and sorting them into those that can be compared."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from breathbench.core.errors import InputError
from breathbench.core.messages import note
from breathbench.dataset.model import Dataset, Recording
from breathbench.results.comparing import difference
from breathbench.results.datasets import scored_recordings
from breathbench.results.folder import RESULT_FILE, load_result, result_folder
from breathbench.results.model import Result


def comparable_results(given: Iterable[Result | str | Path]) -> list[dict[Result, str]]:
    """The results for each board, in the order given, each with its folder's name or position."""
    boards: list[dict[Result, str]] = []
    for result, name in _loaded(given):
        firsts = [next(iter(board)) for board in boards]
        reasons = [difference(first, result) for first in firsts]
        if None in reasons:
            boards[reasons.index(None)][result] = name
            continue
        for first, reason in zip(firsts, reasons, strict=True):
            if first.dataset.name == result.dataset.name and not result.setup.condition:
                note(f"{name} is on a board of its own, since {reason}")
                break
        boards.append({result: name})
    if not boards:
        raise InputError("There are no results. Give folders that `breathbench run --out` wrote.")
    return boards


def recordings_of_each(
    results: Sequence[Result], offered: Iterable[Dataset | str | Path]
) -> list[dict[str, Recording]]:
    """From whichever offered dataset each result scored, or else from the one that it names."""
    found: dict[Result, dict[str, Recording]] = {}
    for place in offered:
        problems = []
        for result in results:
            try:
                found[result] = scored_recordings(result, place)
            except InputError as problem:
                problems.append(problem)
        if len(problems) == len(results):
            raise problems[0]
    return [found.get(result) or scored_recordings(result) for result in results]


def _loaded(given: Iterable[Result | str | Path]) -> Iterator[tuple[Result, str]]:
    seen: set[Path] = set()
    for position, item in enumerate(given, 1):
        if isinstance(item, Result):
            yield item, f"result {position}"
            continue
        for folder in _result_folders(result_folder(item)) or [Path(item)]:
            if (place := folder.resolve()) not in seen:
                seen.add(place)
                yield load_result(folder), place.name


def _result_folders(folder: Path) -> list[Path]:
    """It, or the results below it. Hidden folders are left out: a run stages its result in one."""
    if (folder / RESULT_FILE).is_file():
        return [folder]
    return sorted(
        file.parent
        for file in folder.glob(f"**/{RESULT_FILE}")
        if not any(part.startswith(".") for part in file.relative_to(folder).parts)
    )
