"""Speaker ids: finding them in folder and file names, and comparing their spellings."""

import re
import unicodedata
from collections.abc import Sequence
from decimal import Decimal
from pathlib import Path

from breathbench.core.errors import InputError, listing
from breathbench.core.messages import argument
from breathbench.core.problems import Problems
from breathbench.dataset.manifest import split_of_folder
from breathbench.labels.classes import folded

FOLDER = "folder"
_FIELD = "{speaker}"
_LEADING_ZEROS = re.compile(r"(?<!\d)0+(?=\d)")


def standard_id(speaker: str) -> str:
    """An id less what typing, spreadsheets and pandas change.

    >>> [standard_id(id) for id in ("P-07", "p7", "174.0", "0174", "1.74E+02", "1.10")]
    ['p7', 'p7', '174', '174', '174', '1.10']
    """
    id = folded(speaker).lstrip("'")
    if re.fullmatch(r"\d+[.,]0+|\d([.,]\d+)?e\+\d\d", id):
        id = f"{Decimal(id.replace(',', '.')):.0f}"
    return _LEADING_ZEROS.sub("", re.sub(r"(?<=[^\W\d_])[-_ ]+(?=\d)", "", id))


def spellings(speaker: str) -> set[str]:
    """How a model may have hashed this id: some hold it with only case and zeros made standard."""
    id, typed = standard_id(speaker), unicodedata.normalize("NFKC", speaker).casefold()
    separated = (re.sub(r"(?<=[^\W\d_])(?=\d)", mark, id) for mark in "-_ ")
    return {id, f"{id}.0", f"{id},0", _LEADING_ZEROS.sub("", typed), *separated}


def speakers_of(
    files: Sequence[Path], root: Path, rule: str, problems: Problems
) -> dict[Path, str]:
    """`rule` is `folder`, or a pattern for the end of the path, such as `{speaker}_*`."""
    speakers = _from_folders(files, root) if rule == FOLDER else _from_pattern(files, rule)
    if missing := [file for file in files if file not in speakers]:
        problems.append(
            f"--speakers {argument(rule)} finds no speaker for {listing(missing)}. "
            "Change the pattern, move or rename the files, or give speakers in manifest.csv."
        )
    return {file: unicodedata.normalize("NFC", speaker) for file, speaker in speakers.items()}


def _from_folders(files: Sequence[Path], root: Path) -> dict[Path, str]:
    """The one level of folders that varies. Guessing among several could leak a speaker."""
    places = {
        file: [
            folder
            for folder in file.parent.parts[len(root.parts) if file.is_relative_to(root) else 1 :]
            if not split_of_folder(folder)
        ]
        for file in files
    }
    places = {file: place for file, place in places.items() if place}
    levels = [set(level) for level in zip(*places.values(), strict=False)]
    varying = [depth for depth, names in enumerate(levels) if len(names) > 1]
    if len(varying) > 1 or len({len(place) for place in places.values()}) > 1:
        raise InputError(
            f"{root}: it is unclear which level of folders names the speaker. Give a pattern: "
            '--speakers "{speaker}/*" is the folder of a file, and "{speaker}/*/*" the one above.'
        )
    return {file: place[varying[0] if varying else -1] for file, place in places.items()}


def _from_pattern(files: Sequence[Path], pattern: str) -> dict[Path, str]:
    if pattern.count(_FIELD) != 1:
        raise InputError(
            f"--speakers {argument(pattern)}: write `folder`, or a pattern with one {_FIELD}, "
            'such as "{speaker}_*" for P01_visit2.wav.'
        )
    wildcards = {_FIELD: "([^/]+?)", "*": "[^/]*?", "?": "[^/]"}
    parts = re.split(r"(\{speaker\}|\*|\?)", unicodedata.normalize("NFC", pattern))
    expression = re.compile("".join(wildcards.get(p) or re.escape(p) for p in parts), re.IGNORECASE)
    speakers = {}
    for file in files:
        tail = Path(unicodedata.normalize("NFC", "/".join(file.parts[-1 - pattern.count("/") :])))
        names = tail.with_suffix("").as_posix(), tail.as_posix()
        if match := expression.fullmatch(names[0]) or expression.fullmatch(names[1]):
            speakers[file] = match[1]
    return speakers
