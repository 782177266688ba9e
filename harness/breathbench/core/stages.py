"""Keeping a `TwoStageSegmenter`'s decision parameters out of its analysis."""

from typing import Any, NoReturn

from breathbench.core.errors import PluginError
from breathbench.core.parameters import parameters_of, values_of
from breathbench.core.segmenter import Segmenter, TwoStageSegmenter


def is_staged(cls: type[Segmenter]) -> bool:
    """Whether `analyse` and `decide` are all that it does. A subclass may have added to them."""
    methods = ("segment", "segment_blocks")
    return all(getattr(cls, name) is getattr(TwoStageSegmenter, name) for name in methods)


def decision_parameters(cls: type[Segmenter]) -> frozenset[str]:
    """Those that can change while the frames stay."""
    declared = parameters_of(cls).values() if is_staged(cls) else ()
    return frozenset(each.name for each in declared if not (each.analysis or each.training))


def analyser(segmenter: Segmenter) -> TwoStageSegmenter:
    """A copy to load and analyse with. It has no decision parameter, nor anything made from one."""
    cls = type(segmenter)
    hidden = {name: _hidden(name) for name in decision_parameters(cls)}
    copy: TwoStageSegmenter = object.__new__(type(cls.__name__, (cls,), hidden))
    vars(copy).update({k: v for k, v in values_of(segmenter).items() if k not in hidden})
    return copy


def _hidden(name: str) -> property:
    def refuse(*_: Any) -> NoReturn:
        raise PluginError(
            f"uses {name} in load() or analyse(). Declare it with parameter(..., analysis=True)"
        )

    return property(refuse, refuse)
