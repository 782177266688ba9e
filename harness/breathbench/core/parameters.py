"""A segmenter's typed, documented parameters."""

import dataclasses
import math
import os
import re
import types
import typing
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, TypeVar

import msgspec

from breathbench.core.errors import InputError
from breathbench.core.ranges import Range

T = TypeVar("T")

_TYPE_NAMES = {bool: "true or false", int: "a whole number", float: "a number", str: "text"}
_TYPE_NAMES |= {Path: "a path", types.NoneType: "none"}
_DECLARED = "_breathbench_parameters"


def parameter(
    default: T,
    doc: str,
    *,
    minimum: float | None = None,
    maximum: float | None = None,
    tune: tuple[float, float] | list[Any] | None = None,
    analysis: bool = False,
    training: bool = False,
) -> T:
    """Declare a segmenter's field.

    `tune` is what tuning tries: the numbers between a pair, or the values in a list. Set `analysis`
    on one that a `TwoStageSegmenter` reads before `decide`, and `training` on one for `fit` alone.

    >>> from breathbench import Segmenter
    >>> class Gate(Segmenter):
    ...     name = "gate"
    ...     level: float = parameter(-40.0, "Quietest speech, in dB", maximum=0)
    ...     def segment(self, samples): return []
    >>> Gate(level="-30").level
    -30.0
    """
    details: dict[str, Any] = {"doc": doc, "minimum": minimum, "maximum": maximum}
    details |= {"tune": tune, "analysis": analysis, "training": training}
    return dataclasses.field(default=default, metadata={"breathbench": details})


@dataclass(frozen=True)
class Parameter:
    name: str
    type: Any
    default: Any
    required: bool
    doc: str = ""
    minimum: float | None = None
    maximum: float | None = None
    tune: tuple[float, float] | list[Any] | None = None
    analysis: bool = False
    training: bool = False

    @property
    def expects(self) -> str:
        """The valid values, in words."""
        limits = (("at least", self.minimum), ("at most", self.maximum))
        bounds = [f"{words} {limit:g}" for words, limit in limits if limit is not None]
        return ", ".join([_type_name(self.type), *bounds])

    @property
    def help(self) -> tuple[str, str]:
        """`name=default`, and what it means."""
        use = "; in training" if self.training else ""
        if self.tune:
            use = f"; tuned over {self.range('tune')}"
        meaning = f"{self.doc.rstrip('.')} ({self.expects}{use})"
        return f"{self.name}={'VALUE' if self.required else self.default}", meaning.strip()

    def range(self, owner: str, given: str | Iterable[Any] | None = None) -> Range:
        """The values to try: those given, or else those declared."""
        if self.training:
            raise InputError(f"{owner}: {self.name} only applies in training, so it is not tuned.")
        if (values := self.tune if given is None else given) is None:
            raise InputError(f"{owner}: {self.name} declares no range. Give {self.name}=LOW..HIGH.")
        return Range.of(values, lambda value: self.convert(value, owner))

    def convert(self, value: object, owner: str) -> Any:
        """The value in this parameter's type, from text or from Python."""
        problem = InputError(f"{owner}: {self.name} must be {self.expects}, not {value!r}.")
        if str(value).lower() == "none" and types.NoneType in typing.get_args(self.type):
            return None
        if hasattr(value, "tolist"):  # a numpy scalar, as a parameter sweep gives
            value = value.tolist()
        if isinstance(value, Path):
            value = str(value)
        try:
            if isinstance(value, str) and float in (self.type, *typing.get_args(self.type)):
                value = float(value)  # msgspec reads JSON numbers, and `.5` is not one
            converted = msgspec.convert(value, self.type, strict=False, dec_hook=_to_path)
        except ValueError:
            raise problem from None
        if isinstance(converted, int | float) and not (
            math.isfinite(converted)
            and (self.minimum is None or converted >= self.minimum)
            and (self.maximum is None or converted <= self.maximum)
        ):
            raise problem
        return converted


def parameters_of(cls: type) -> dict[str, Parameter]:
    # Kept on the class, because its annotations may not resolve in a worker.
    if _DECLARED not in vars(cls):
        hints = typing.get_type_hints(cls)
        fields = [field for field in dataclasses.fields(cls) if field.init]
        setattr(cls, _DECLARED, {f.name: _declared(f, hints[f.name]) for f in fields})
    declared: dict[str, Parameter] = vars(cls)[_DECLARED]
    return declared


def _declared(field: dataclasses.Field[Any], kind: Any) -> Parameter:
    default = field.default_factory() if callable(field.default_factory) else field.default
    details = field.metadata.get("breathbench", {})
    return Parameter(field.name, kind, default, default is dataclasses.MISSING, **details)


def values_of(segmenter: object) -> dict[str, Any]:
    return {name: getattr(segmenter, name) for name in parameters_of(type(segmenter))}


def refuse_training_parameters(cls: Any, given: Iterable[str]) -> None:
    """Outside training they would change nothing, and a result would still carry their name."""
    if keys := [key for key in given if parameters_of(cls)[key].training]:
        raise InputError(
            f"{cls.name}: {', '.join(keys)} only applies in training. Set it in "
            "`breathbench train`, or add --train or --folds to `breathbench run`."
        )


def names_a_path(value: object) -> bool:
    """Whether a parameter's value is a path, or text such as `weights.pt` that names a file."""
    if isinstance(value, str):
        return bool(re.search(r"[./\\]\w", value)) and os.path.exists(_expanded(value))  # noqa: PTH110
    return isinstance(value, Path)


def as_path(value: object) -> Path | None:
    """A parameter's value as a path, if it names a file or looks like an absolute path."""
    absolute = isinstance(value, str) and len(Path(value).parts) > 2 and Path(value).is_absolute()
    return _expanded(value).resolve() if absolute or names_a_path(value) else None


def shown(value: Any) -> Any:
    """A value that is fit to publish: of a path, only the last part."""
    return path.name if (path := as_path(value)) else value


def _to_path(kind: type, value: Any) -> Any:
    return _expanded(value) if kind is Path else value


def _expanded(path: Any) -> Path:
    return Path(os.path.expanduser(path))  # noqa: PTH111 - Path's own raises for `~name.txt`


def _type_name(kind: Any) -> str:
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if origin is Literal:
        return " or ".join(map(str, arguments))
    if origin in (types.UnionType, typing.Union):
        return " or ".join(map(_type_name, arguments))
    return _TYPE_NAMES.get(kind, str(kind))
