"""A segmenter as text: `name` or `name:key=value,key=value`."""

import re
from collections.abc import Mapping

from breathbench.core.errors import InputError


def format_spec(name: str, values: Mapping[str, object]) -> str:
    """The text that `parse_spec` reads.

    >>> format_spec("silero", {"threshold": 0.3, "edges": True})
    'silero:threshold=0.3,edges=true'
    """
    texts = {
        k: str(v).lower() if v is None or isinstance(v, bool) else v for k, v in values.items()
    }
    return ":".join(filter(None, [name, ",".join(f"{k}={v}" for k, v in texts.items())]))


def parse_spec(spec: str) -> tuple[str, dict[str, str]]:
    name, _, settings = spec.partition(":")
    values: dict[str, str] = {}
    # Only a comma before `key=` separates, so a path may hold commas.
    for setting in re.split(r",(?=\s*[\w-]+\s*=)", settings) if settings.strip() else ():
        key, equals, value = setting.partition("=")
        key = key.strip().replace("-", "_")
        if not equals:
            raise InputError(f"{spec!r}: write parameters as {name}:key=value,key=value.")
        if key in values:
            raise InputError(f"{spec!r} sets {key} twice. Give each setting its own -s.")
        values[key] = value.strip()
    return name.strip(), values
