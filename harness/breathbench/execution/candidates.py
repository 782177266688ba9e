"""The settings that tuning tries. They depend on the seed and never on a score.

So one pass over the recordings serves every fold.
"""

import random
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import product
from math import inf, prod
from typing import Any, TypeAlias

from breathbench.core.errors import InputError, unknown
from breathbench.core.parameters import parameters_of, values_of
from breathbench.core.ranges import Range
from breathbench.execution.jobs import Job, plain

# The parameters that differ from a job's own.
Setting: TypeAlias = dict[str, Any]

# Defaults are seldom all wrong, so a draw keeps each that is in its range with this chance.
_KEPT = 1 / 3
_ROUNDS = 20


def candidates(
    job: Job, vary: Mapping[str, Any], budget: int
) -> tuple[dict[str, Range], list[Setting]]:
    """In a worker: the ranges, and up to `budget` settings. The first changes nothing.

    Without `vary`, the ranges are the declared ones of the parameters that the user did not set.
    """
    segmenter = job.build()
    declared, own = parameters_of(type(segmenter)), values_of(segmenter)
    for name in vary.keys() - declared.keys():
        raise unknown("parameter", name, declared, f" of {job.segmenter}")
    if job.trainable and "model" in vary:  # each would need its own check for leakage
        raise InputError("To compare models, give each its own -s in `breathbench run`.")
    vary = vary or {name: None for name, p in declared.items() if p.tune and name not in job.given}
    ranges = {name: declared[name].range(job.segmenter, given) for name, given in vary.items()}
    ranges = {name: replace(r, values=tuple(map(plain, r.values))) for name, r in ranges.items()}
    settings: list[Setting] = [{}]
    refusal = None
    for drawn in _grid(ranges) if size(ranges) <= budget else _draws(ranges, own, budget, job.seed):
        setting = {name: value for name, value in drawn.items() if value != plain(own[name])}
        if len(settings) == budget:
            break
        if setting not in settings:
            try:
                replace(job, tuned=setting).build()
                settings.append(setting)
            except ValueError as error:  # values that contradict each other use up no budget
                refusal = error
    if refusal and len(settings) == 1:
        raise refusal
    return ranges, settings


def size(ranges: Mapping[str, Range]) -> float:
    """The number of combinations."""
    return prod(len(each.values) if each.listed else inf for each in ranges.values())


def _grid(ranges: Mapping[str, Range]) -> Iterator[Setting]:
    for values in product(*(each.values for each in ranges.values())):
        yield dict(zip(ranges, values, strict=True))


def _draws(ranges: Mapping[str, Range], own: Setting, budget: int, seed: int) -> Iterator[Setting]:
    """Latin hypercubes: each cuts every range into equal steps, and draws once from each step."""
    draw = random.Random(seed).random  # the one method that no Python release may change
    count = budget - 1
    for _ in range(_ROUNDS):
        steps = {name: sorted(range(count), key=lambda _: draw()) for name in ranges}
        for row in range(count):
            yield {
                name: each.at((steps[name][row] + draw()) / count)
                for name, each in ranges.items()
                if not (len(ranges) > 1 and each.spans(own[name]) and draw() < _KEPT)
            }
