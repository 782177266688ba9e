"""Probabilities by frame, in two bytes each, so that they can be cached and sent."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

from breathbench.core.errors import PluginError
from breathbench.core.segments import CLASSES, Segmentation

if TYPE_CHECKING:
    from numpy.typing import NDArray

# Even steps of the log odds from -16 to 16, which are as fine near 1 as near 0.
LEVELS = 4096
_PER_LOGIT = 128


@dataclass(frozen=True)
class Probabilities:
    """Each class's level in frames that are centred on `offset + i * hop` seconds."""

    packed: dict[str, bytes]
    hop: float
    offset: float

    @classmethod
    def of(cls, output: Segmentation) -> Self:
        import numpy as np

        packed = {}
        for label in output.probabilities.keys() & CLASSES:
            values = np.asarray(output.probabilities[label], float)
            if values.ndim != 1 or not (abs(values - 0.5) <= 0.501).all() or not output.hop > 0:
                raise PluginError(f"returned probabilities of {label} that are no row of 0 to 1")
            values = values.clip(1e-7, 1 - 1e-7)
            levels = np.log(values / (1 - values)) * _PER_LOGIT + LEVELS // 2
            packed[label] = levels.clip(0, LEVELS - 1).astype("<u2").tobytes()
        return cls(packed, float(output.hop), float(output.offset))

    def levels(self, label: str) -> NDArray[Any]:
        import numpy as np

        return np.frombuffer(self.packed.get(label, b""), "<u2")


def threshold_of(levels: NDArray[Any]) -> Any:
    """The least probability that reaches each level."""
    import numpy as np

    return (levels > 0) / (1 + np.exp((LEVELS // 2 - levels) / _PER_LOGIT))
