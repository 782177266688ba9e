"""Finding results, and sorting them into those that can be compared."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, TypeAlias

from breathbench.core.errors import InputError
from breathbench.results.folder import RESULT_FILE, load_result
from breathbench.results.model import Result
from breathbench.scoring.rule import Rule

ResultOrFolder: TypeAlias = Result | str | Path


class Source(NamedTuple):
    # What tells its segmenters from namesakes: the last part of its folder, or its position.
    name: str
    result: Result


def comparable_sources(results: ResultOrFolder | Iterable[ResultOrFolder]) -> list[list[Source]]:
    """The results that share a dataset fingerprint and a rule, in the order given."""
    given = [results] if isinstance(results, Result | str | Path) else list(results)
    if not given:
        raise InputError("There are no results. Give folders that `breathbench run --out` wrote.")
    groups: dict[tuple[str, Rule], list[Source]] = defaultdict(list)
    for source in _loaded(given):
        rule = source.result.rule
        if rule.match == "collar":  # which takes no notice of the overlap
            rule = replace(rule, overlap=0)
        groups[source.result.dataset.fingerprint, rule].append(source)
    return list(groups.values())


def _loaded(given: list[ResultOrFolder]) -> Iterator[Source]:
    seen: set[Path] = set()
    for position, item in enumerate(given, 1):
        if isinstance(item, Result):
            yield Source(f"result {position}", item)
            continue
        path = Path(item).expanduser()
        for folder in _result_folders(path.parent if path.name == RESULT_FILE else path) or [path]:
            if (place := folder.resolve()) not in seen:
                seen.add(place)
                yield Source(place.name, load_result(folder))


def _result_folders(folder: Path) -> list[Path]:
    """It, or the results below it. Hidden folders are left out: a run stages its result in one."""
    if (folder / RESULT_FILE).is_file():
        return [folder]
    return sorted(
        file.parent
        for file in folder.glob(f"**/{RESULT_FILE}")
        if not any(part.startswith(".") for part in file.relative_to(folder).parts)
    )
