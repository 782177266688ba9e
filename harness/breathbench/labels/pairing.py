"""Pairing two lists of recording names, such as audio with labels."""

import re
import unicodedata
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from breathbench.audio.discovery import AUDIO_EXTENSIONS
from breathbench.core.errors import listing
from breathbench.core.problems import Problems

# Label Studio puts eight random hexadecimal digits before an upload's name. A date is not that.
_UPLOAD_PREFIX = re.compile(r"^(?!(?:19|20)\d\d[01]\d[0-3]\d-|[0-3]\d[0-3]\d20\d\d-)[0-9a-f]{8}-")
# A spreadsheet turns the name 007 into 7.
_LEADING_ZEROS = re.compile(r"^0+(?=\d+$)")
# What tools and people add to a recording's name to name its labels, as in `a.Table.1.selections`.
_SUFFIX = re.compile(
    r"(?<=.)([-._ ](labels?|annotations?|annot|ann|selections|table\.\d+|segments|events|markers"
    r"|regions|ref|reference|gt))+$"
)
# Older versions of Label Studio add seven random characters. `_reading` or `_Visit01` is not that.
_UPLOAD_SUFFIX = re.compile(r"_(?![A-Z]?[a-z]*\d*[a-z]?$|[A-Z\d]*$)[A-Za-z\d]{7}$")


class _Name(NamedTuple):
    text: str
    folders: tuple[str, ...]
    stem: str
    extension: str


# Pairs of a key, such as a stem in some spelling, and the name that has it.
_Keyed = Iterable[tuple[Hashable, _Name]]


def _loose(stem: str) -> str:
    """A stem as Label Studio stores it: spaces become underscores, and other marks go."""
    stem = _LEADING_ZEROS.sub("", _UPLOAD_PREFIX.sub("", stem.casefold()))
    return re.sub(r"[^-\w.]", "", re.sub(" +", "_", stem)) or stem


def _without_suffix(stem: str) -> str:
    return _loose(split_extension(_SUFFIX.sub("", stem.casefold()))[0])


def _before_upload(stem: str) -> str:
    return _loose(_UPLOAD_SUFFIX.sub("", stem))


# How each side's stems are spelt for comparison, strictest first. A random suffix comes off only
# one side at a time, so that two names which differ in it never pair.
_SPELLINGS: tuple[tuple[Callable[[str], str], Callable[[str], str]], ...] = (
    *((spelling, spelling) for spelling in (str, str.casefold, _loose, _without_suffix)),
    (_loose, _before_upload),
    (_before_upload, _loose),
)


def pair_ids(wanted: Iterable[str], found: Iterable[str]) -> dict[str, str]:
    """For each wanted id that has a partner among the found ones, that partner.

    Equal ids pair first. The others pair by stem, and by their folders where a stem repeats.
    An id that could belong to several is an InputError.
    """
    problems = Problems()
    pairs = pair_names(wanted, found, problems)
    problems.raise_any()
    return pairs


def pair_names(
    wanted: Iterable[str], found: Iterable[str], problems: Problems | None = None
) -> dict[str, str]:
    """The same, but an id that could belong to several stays unpaired, and joins `problems`."""
    wanted, offered = list(dict.fromkeys(wanted)), dict.fromkeys(found)
    pairs = {name: name for name in wanted if name in offered}
    if len(pairs) in (len(wanted), len(offered)):
        return pairs
    ours, theirs = [_parse(name) for name in wanted], [_parse(name) for name in offered]
    shared = {f for n in ours for f in n.folders} & {f for n in theirs for f in n.folders}
    taken, unclear = set(pairs), dict[str, None]()
    for our_spelling, their_spelling in _SPELLINGS:
        if len(pairs) in (len(wanted), len(offered)):
            break
        our_stems = ((our_spelling(name.stem), name) for name in ours)
        their_stems = ((their_spelling(name.stem), name) for name in theirs)
        for left, right in _grouped(our_stems, their_stems):
            for one, other in _matches(left, right):
                vacant = one.text not in pairs and other.text not in taken
                if vacant and _compatible(one, other, shared):
                    pairs[one.text] = other.text
                    taken.add(other.text)
            left = [name for name in left if name.text not in pairs]
            right = [name for name in right if name.text not in taken]
            if our_spelling is _without_suffix and (message := _ambiguity(left, right, shared)):
                unclear[message] = None
    if problems is not None:
        problems.extend(unclear)
    return {name: pairs[name] for name in wanted if name in pairs}


def split_extension(name: str) -> tuple[str, str]:
    """A name without its audio extension, and that extension. Other dots belong to the name."""
    stem, dot, extension = name.rpartition(".")
    return (stem, dot + extension) if dot + extension.lower() in AUDIO_EXTENSIONS else (name, "")


def shared_depth(paths: Iterable[Sequence[str]]) -> int:
    """How many leading parts all the paths have in common."""
    return len(list(takewhile(lambda parts: len(set(parts)) == 1, zip(*paths, strict=False))))


def _parse(text: str) -> _Name:
    *folders, stem = unicodedata.normalize("NFC", text).replace("\\", "/").split("/")
    extension = ""
    # A converted file is often called `a.m4a.wav`.
    while split_extension(stem)[1]:
        stem, extension = split_extension(stem)
    places = tuple(folder.casefold() for folder in folders if folder)
    return _Name(text, places, stem.strip(), extension.lower())


def _compatible(one: _Name, other: _Name, shared: set[str]) -> bool:
    """`audio/a` may be `labels/a`, but `p1/a` is not `p2/a`."""
    mine, theirs = set(one.folders) - set(other.folders), set(other.folders) - set(one.folders)
    numbered = [{re.sub(r"\d+", "0", folder) for folder in side} for side in (mine, theirs)]
    return not (mine & shared and theirs & shared) and not numbered[0] & numbered[1]


def _matches(left: list[_Name], right: list[_Name]) -> Iterator[tuple[_Name, _Name]]:
    """The pairs among names with one stem, surest first."""
    if len(left) == len(right) == 1:
        yield left[0], right[0]
        return
    telling = _telling_folders(left) | _telling_folders(right)
    ours, theirs = _keys(left, telling), _keys(right, telling)
    for one, other in ("type", "type"), ("place", "place"), ("path", "ending"), ("ending", "path"):
        groups = _grouped(ours[one], theirs[other])
        yield from ((a[0], b[0]) for a, b in groups if len(a) == len(b) == 1)


def _keys(names: list[_Name], telling: set[str]) -> dict[str, _Keyed]:
    """The ways in which names with one stem are compared."""
    places = [(tuple(f for f in name.folders if f in telling), name) for name in names]
    return {
        "type": [((place, name.extension), name) for place, name in places],
        "place": places,
        "path": [(name.folders, name) for name in names],
        "ending": [(name.folders[at:], name) for name in names for at in range(len(name.folders))],
    }


def _grouped(left: _Keyed, right: _Keyed) -> Iterable[tuple[list[_Name], list[_Name]]]:
    """For each key, the names of each side that have it."""
    groups: dict[Hashable, tuple[list[_Name], list[_Name]]] = {}
    for side, keyed in enumerate((left, right)):
        for key, name in keyed:
            groups.setdefault(key, ([], []))[side].append(name)
    return groups.values()


def _telling_folders(names: Sequence[_Name]) -> set[str]:
    """The folders that tell these names apart, unlike an `audio` or `labels` that all share."""
    places = [name.folders for name in names]
    head = shared_depth(places)
    places = [place[head:][::-1] for place in places]
    tail = shared_depth(places)
    return {folder for place in places for folder in place[tail:]}


def _ambiguity(left: list[_Name], right: list[_Name], shared: set[str]) -> str | None:
    for names, others in (left, right), (right, left):
        # A handful shows the fault, and keeps this linear.
        for name in names[:5]:
            partners = [other.text for other in others if _compatible(name, other, shared)]
            if len(partners) > 1:
                return (
                    f"{name.text!r} could pair with any of {listing(map(repr, partners))}. Use "
                    "the same subfolders on both sides, rename them, or pair them in manifest.csv."
                )
    return None
