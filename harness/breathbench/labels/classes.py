"""Which class a label means, by its usual names and by the user's `--label` and `--tier`."""

import re
import unicodedata
from collections.abc import Iterable
from functools import cache, lru_cache

from breathbench.core.errors import unknown
from breathbench.core.problems import quoted
from breathbench.core.segments import BREATH, COUGH, IGNORE, SOUND_CLASSES, SPEECH
from breathbench.labels.annotation import Row
from breathbench.labels.options import Reading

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


def _is_marker(label: str) -> bool:
    """Whether a label cannot be a spoken word."""
    name, marks = folded(label), _MARKERS.split()
    return name in marks or _bare(name) in marks or bool(_BRACKETED.fullmatch(name))


def _non_speech_class(label: str, *, words: bool) -> str | None:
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


def _is_word(label: str) -> bool:
    """Whether a label is one word of a transcript, and not the name of a kind of sound."""
    name = folded(label)
    kind = usual_class(name) or _non_speech_class(label, words=False)
    return bool(name) and " " not in name and not (kind or _SPEECH_WORD.fullmatch(name))


def _ticked_class(label: str, tier: str) -> str | None:
    """The class of a tier such as `breath`, for a label such as `x` that is only a tick."""
    target = usual_class(tier)
    marks = f"{_TICKS} {_SHORT.get(target or '', '')}".split()
    return target if not label or folded(label) in marks else None


def _target_class(name: str, where: str) -> str:
    """The class on the right of `FROM=TO`."""
    if target := usual_class(name):
        return target
    raise unknown("class", name, TARGETS, f" for {where}")


def _bare(name: str) -> str:
    return re.sub(r"[-_. <>\[\]{}()]", "", name)


class Classifier:
    """In a reference, `*` and `--tier NAME=CLASS` take in the optional classes, such as cough.

    In predictions those keep their class, so that a segmenter is never marked down for naming one.
    """

    def __init__(self, reading: Reading, predictions: bool = False) -> None:
        self._predictions = predictions
        self._exact = {
            name.strip(): _target_class(to, f"label {name!r}")
            for name, to in reading.labels.items()
        }
        self._rest = self._exact.pop(REST, None)
        self._folded = {folded(name): target for name, target in self._exact.items()}
        # Tier -> its class, or None where its labels decide.
        self.tiers: dict[str, str | None] = {}
        for text in reading.tiers:
            name, equals, target = text.rpartition("=") if "=" in text else (text, "", "")
            self.tiers[folded(name)] = _target_class(target, f"tier {name!r}") if equals else None
        # How labels were read without being asked for by name -> those labels.
        self.assumed: dict[str, dict[str, None]] = {}
        self._cached = cache(self._classify)

    def classes(self, rows: Iterable[Row]) -> list[str | None]:
        """The class of each of one recording's rows, or None for an unknown label."""
        kinds = [(row.label, row.tier, row.spoken) for row in rows]
        words = dict.fromkeys((tier for _, tier, _ in kinds), 0)
        if SPEECH in (self._rest, *self.tiers.values()):
            for label, tier, _ in set(kinds):
                words[tier] = min(words[tier] + _is_word(label), 2)
        return [self._cached(label, tier, spoken, words[tier]) for label, tier, spoken in kinds]

    def names_a_class(self, row: Row) -> bool:
        """Whether a row is a sound or `ignore` by name, with no help from `*`."""
        named = usual_class(row.label) or _ticked_class(row.label, row.tier)
        if named in OPTIONAL and (self._rest or usual_class(row.tier) != named):
            named = None
        return (self._mapped(row.label) or named) not in (None, BACKGROUND)

    def _mapped(self, label: str) -> str | None:
        """By `--label`. Case is ignored, unless two of its names differ in nothing else."""
        return self._exact.get(label) or self._folded.get(folded(label))

    def _classify(self, label: str, tier: str, spoken: bool | None, words: int) -> str | None:
        """`words` counts the different words of a transcript on the tier, up to two."""
        whole, rest = self.tiers.get(folded(tier)), self._rest
        if whole == BACKGROUND:
            return whole
        if mapped := self._mapped(label):
            return mapped
        if spoken and rest == SPEECH:
            whole = SPEECH
        usual = usual_class(label)
        named = usual or (None if whole else _ticked_class(label, tier))
        if named and named in OPTIONAL:
            predicted = self._predictions and not (whole == SPEECH and words)
            if predicted or not (whole or rest) or (spoken is False and rest == SPEECH):
                return self._mapped(named) or named
            usual = None  # It is left to the tier's class or to `*`.
        # Among words, `breath` is a word too, but `<breath>` is not.
        elif usual and (whole not in (SPEECH, IGNORE) or _is_marker(label)):
            return usual
        elif named and not usual:
            return self._assume(label, named, f"after their tier {quoted(tier)}")
        if spoken is False and rest in (None, SPEECH):
            return _non_speech_class(f"[{label}]", words=False) or BACKGROUND
        as_speech = (whole or rest) == SPEECH
        if as_speech and (other := self._not_speech(label, usual, words if whole else 0)):
            return other
        return whole or (rest and self._assume(label, rest, "by '*'"))

    def _not_speech(self, label: str, usual: str | None, words: int) -> str | None:
        """The class of a label that would be speech only because all the others are."""
        if mark := _non_speech_class(label, words=words > 1):
            return self._assume(label, self._mapped(mark) or mark, "and not as speech")
        if usual in (None, SPEECH):
            return None
        # Praat's `silent` beside one other label is no transcript.
        if words < (2 if usual == BACKGROUND and folded(label) != "pause" else 1):
            return usual
        return self._assume(label, SPEECH, "as words of a transcript, unless --label maps them")

    def _assume(self, label: str, target: str, why: str) -> str:
        if label:
            self.assumed.setdefault(f"Read as {target}, {why}", {})[label] = None
        return target
