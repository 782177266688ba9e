"""What may be published about each segmenter."""

from collections.abc import Iterator, Sequence
from typing import Any

from breathbench.core.parameters import shown
from breathbench.leaderboards.model import Entrant
from breathbench.leaderboards.sources import Source


def entrants_of(sources: Sequence[Source], names: Sequence[str]) -> Iterator[Entrant]:
    rows = [(info, source.result) for source in sources for info in source.result.segmenters]
    for name, (info, result) in zip(names, rows, strict=True):
        timing = result.timings[result.timings["segmenter"] == info.name]
        audio, seconds = (float(timing[key].sum()) for key in ("audio_seconds", "seconds"))
        yield Entrant(
            name=name,
            parameters=_without_paths(info.parameters or info.given),
            versions=info.versions,
            training_data=_without_paths(info.training_data),
            # Only the number: the messages can name recordings.
            failures=len(info.failures),
            speed=audio / seconds if audio and seconds else None,
        )


def _without_paths(value: Any) -> Any:
    if isinstance(value, dict):
        return {shown(key): _without_paths(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_without_paths(item) for item in value]
    return shown(value)
