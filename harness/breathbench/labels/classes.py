"""Which class a label means."""

import re
import unicodedata
from collections.abc import Mapping
from functools import lru_cache

from breathbench.core.errors import unknown
from breathbench.core.segments import BREATH, COUGH, IGNORE, SOUND_CLASSES, SPEECH

BACKGROUND = "background"
REST = "*"
OPTIONAL = frozenset(sound.name for sound in SOUND_CLASSES if sound.optional)

# What aligners write between words. None is a word, so they hold in a tier of words too.
_MARKERS = "sil sp pau silb sile h# <eps> <p:> <p> <s> </s> _ # nonspeech nospeech notspeech"
_SYNONYMS = {
    **{sound.name: sound.synonyms for sound in SOUND_CLASSES},
    IGNORE: "ignored noscore",
    BACKGROUND: f"silence silent pause {_MARKERS}",
}
TARGETS = tuple(_SYNONYMS)
_USUAL = {name: to for to, names in _SYNONYMS.items() for name in (to, *names.split())}
# What people type to mark an interval on a tier whose name says what it is.
_TICKS = "x + * 1 y yes true \u2713"
_SHORT = {BREATH: "b br in out inh exh ex insp exp", SPEECH: "s"}

# The rest matters only where all unknown labels are to be read as speech.
_BRACKETED = re.compile(r"(<[^<>]*> ?|\[[^\[\]]*\] ?|\{[^{}]*\} ?|\([^()]*\) ?)+|([*+]+)[^*+]+\2")
# Inside brackets: words that were not made out, hesitations, and speakers' names.
_SPOKEN = re.compile(
    r"|unk|unknown|oov|spn|na|x+|u[hm]+|[ae]h|erm?|h?m+|hes|hesitation|fil|filler|fp|foreign|name"
    r"|unintelligible|inaudible|unclear|indistinct|crosstalk|overlap|bracketed|spokennoise"
    r"|(spk|speaker)\d+|laughter.+"
)
# Inside brackets, or as they stand: FAVE's, DiffSinger's and conversation analysts' marks.
_INSIDE = {
    BREATH: re.compile(r"br|brth|brt|ap|gasps?|sighs?|.*(breath|inhal|exhal).*"),
    COUGH: re.compile("cg"),
}
_BREATH_MARK = re.compile(r"AP|EP|BR|br|[.\u00b0\u00b7]h+|h+\u00b0")
_NOISE_MARK = re.compile(
    r"!?sil[\d_]?[beis]?|nsn|ns|epi|noenergy|non(vocal|voice|verbal)|no(voice|sound)|vocnoise"
    r"|intersegmentgap|backgroundnoise|unlabell?ed|[-_.,\u2013\u2014\u266a\u266b ]+"
)
_NOISE_WORD = re.compile(r"noises?|music|laugh|laughter|quiet|none|gap|nothing|inactive")
_SPEECH_WORD = re.compile(r"sounding|sound|voiced?|active|.|.*\d.*")


def folded(text: str) -> str:
    """Text without the differences that a reader does not see, or case."""
    visible = re.sub("[\u200b-\u200f\u2060\ufeff]", "", unicodedata.normalize("NFKC", text))
    return " ".join(visible.casefold().split())


@lru_cache(maxsize=4096)
def usual_class(label: str) -> str | None:
    """The class of a usual name, such as `Inhale`, `in-breath` or `<sil>`."""
    name = folded(label)
    return _USUAL.get(name) or _USUAL.get(_bare(name))


def marker_class(label: str) -> str | None:
    """The same, for only those labels that cannot be a spoken word."""
    name = folded(label)
    marks = _MARKERS.split()
    is_mark = name in marks or _bare(name) in marks or _BRACKETED.fullmatch(name)
    return usual_class(name) if is_mark else None


def non_speech_class(label: str, *, words: bool) -> str | None:
    """The class of a label that says "this is not speech", such as `{BR}`, `[door]` or `noise`.

    Among `words`, a label that could be a spoken word gives None.
    """
    name, bare = folded(label), _bare(folded(label))
    if _BRACKETED.fullmatch(name):
        if _SPOKEN.fullmatch(inside := bare.strip("?*+")):
            return None
        marked = (sound for sound, marks in _INSIDE.items() if marks.fullmatch(inside))
        return usual_class(inside) or next(marked, BACKGROUND)
    if _BREATH_MARK.fullmatch(label):
        return BREATH
    noise = _NOISE_MARK.fullmatch(bare or name) or (not words and _NOISE_WORD.fullmatch(bare))
    return BACKGROUND if noise else None


def is_word(label: str) -> bool:
    """Whether a label is one word of a transcript, and not the name of a kind of sound."""
    name = folded(label)
    kind = usual_class(name) or non_speech_class(label, words=False) or _SPEECH_WORD.fullmatch(name)
    return bool(name) and not kind and " " not in name


def ticked_class(label: str, tier: str) -> str | None:
    """The class of a tier such as `breath`, for a label such as `x` that is only a tick."""
    target = usual_class(tier)
    marks = f"{_TICKS} {_SHORT.get(target or '', '')}".split()
    return target if not label or folded(label) in marks else None


def target_class(name: str, where: str) -> str:
    """The class on the right of `FROM=TO`."""
    if target := usual_class(name):
        return target
    raise unknown("class", name, TARGETS, f" for {where}")


def _bare(name: str) -> str:
    return re.sub(r"[-_. <>\[\]{}()]", "", name)


class LabelMap:
    """A user's own names. Case is ignored, unless two of the names differ in nothing else."""

    def __init__(self, labels: Mapping[str, str]) -> None:
        self._exact = {
            name.strip(): target_class(to, f"label {name!r}") for name, to in labels.items()
        }
        self.rest = self._exact.pop(REST, None)
        self._folded = {folded(name): target for name, target in self._exact.items()}

    def get(self, label: str) -> str | None:
        return self._exact.get(label) or self._folded.get(folded(label))
