"""Finding results and their datasets, and sorting the results into those that can be compared."""

from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

from breathbench.core.errors import InputError
from breathbench.core.messages import note
from breathbench.dataset.dataset import Dataset
from breathbench.results.comparing import difference, scored_dataset
from breathbench.results.folder import RESULT_FILE, load_result, result_folder
from breathbench.results.result import Result


def named_results(given: Iterable[Result | str | Path]) -> dict[Result, str]:
    """Each result, in the order given, with its folder's name or its position."""
    found, seen = {}, set()
    for position, item in enumerate(given, 1):
        if isinstance(item, Result):
            found[item] = f"result {position}"
            continue
        for folder in _result_folders(result_folder(item)) or [Path(item)]:
            if (place := folder.resolve()) not in seen:
                seen.add(place)
                found[load_result(folder)] = place.name
    if not found:
        raise InputError("There are no results. Give folders that `breathbench run --out` wrote.")
    return found


def comparable(results: Mapping[Result, str]) -> list[dict[Result, str]]:
    """The results for each board."""
    by_first: dict[Result, dict[Result, str]] = {}
    for result, name in results.items():
        reasons = {first: difference(first, result) for first in by_first}
        first = next((first for first in by_first if not reasons[first]), result)
        namesakes = [other for other in by_first if other.dataset.name == result.dataset.name]
        if first is result and namesakes and not result.setup.condition:
            note(f"{name} is on a board of its own, since {reasons[namesakes[0]]}")
        by_first.setdefault(first, {})[result] = name
    return list(by_first.values())


def what_differs(result: Result, earlier: Iterable[Result]) -> str:
    """What keeps it from the nearest earlier board of its dataset. It names no recording."""
    own = _identity(result)
    ways = [
        [
            f"{what} ({own[what]}, not {value})" if isinstance(value, str) else what
            for what, value in _identity(other).items()
            if value != own[what]
        ]
        or ["the labels or the noise" if result.setup.condition else "the reference labels"]
        for other in earlier
        if other.dataset.name == result.dataset.name
    ]
    return " and ".join(sorted(ways, key=len)[0]) if ways else ""


def datasets_of(
    results: Collection[Result], offered: Iterable[Dataset | str | Path]
) -> dict[Result, Dataset]:
    """What the results scored, among the datasets offered. Each of those must fit some result."""
    found = {}
    for place in offered:
        problems = []
        for result in results:
            try:
                found[result] = scored_dataset(result, place)
            except InputError as problem:
                problems.append(problem)
        if len(problems) == len(results):
            raise problems[0]
    return found


def _identity(result: Result) -> dict[str, object]:
    setup = result.setup
    return {
        "the scoring rule": result.caveats.rule,
        "the condition": f"{setup.condition}, seed {setup.seed}" if setup.condition else "clean",
        "the recordings": sorted(result.recordings["fingerprint"].tolist()),
    }


def _result_folders(folder: Path) -> list[Path]:
    """It, or the results below it. Hidden folders are left out: a run stages its result in one."""
    if (folder / RESULT_FILE).is_file():
        return [folder]
    return sorted(
        file.parent
        for file in folder.glob(f"**/{RESULT_FILE}")
        if not any(part.startswith(".") for part in file.relative_to(folder).parts)
    )
