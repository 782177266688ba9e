"""A segmenter as text: `name` or `name:key=value,key=value`."""

import re

from breathbench.core.errors import InputError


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
