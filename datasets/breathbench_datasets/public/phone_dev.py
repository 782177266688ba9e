"""Readings spliced from the counting, breaths, coughs and silences that nine people recorded.

`cuts.csv` lists each reading's pieces in order: seconds of one of that person's Coswara recordings.
"""

import hashlib
from itertools import groupby
from pathlib import Path

import breathbench
from breathbench import SAMPLE_RATE, InputError, Segment, note, progress
from breathbench_datasets.public.files import DATA, Pcm, Rows, Source, read_table, write_recording

CARD = '''\
name = "phone-dev"
description = "9 minutes spliced from counting, breaths and coughs that people recorded on phones"
corpus = "coswara"
spliced = true
licence = "Audio: CC BY 4.0 (Coswara). Cough and inhalation marks: MIT (COVID_Cough_Phases)."
citation = "Sharma et al., Coswara, Interspeech 2020"
labelled_by = """Spliced from each person's own recordings. Coughs and a few breaths were marked \
by people; the rest is model-labelled"""
'''
COST = "needs --source"

# Of the readings behind the published figures.
SAMPLES_HASH = "2693b1056f3fbc8a"
_HOW = """\
Get 20200413.tar.gz.aa to .ad from https://github.com/iiscleap/Coswara-Data (folder 20200413),
join them and unpack them:
  cat 20200413.tar.gz.a? > 20200413.tar.gz
  (on Windows: cmd /c copy /b 20200413.tar.gz.a? 20200413.tar.gz)
  tar -xzf 20200413.tar.gz
Then, once: breathbench run phone-dev --source 20200413"""


def download(folder: Path) -> None:
    raise InputError(f"phone-dev is spliced from your own copy of a Coswara batch.\n{_HOW}")


def prepare(source: Source, folder: Path) -> Rows:
    content = hashlib.sha256()
    cuts = groupby(read_table(DATA / "phone-dev" / "cuts.csv"), lambda cut: cut["speaker"])
    for speaker, own in progress(cuts, "Splicing"):
        samples, segments = _splice(source, speaker, list(own))
        content.update(samples.astype("<i2").tobytes())
        yield write_recording(folder, speaker, samples, segments) | {"speaker": speaker}
    if not content.hexdigest().startswith(SAMPLES_HASH):
        note(
            "These samples are not exactly those behind the published figures; another rounding "
            "is enough for that. Your results get a leaderboard of their own."
        )


def _splice(source: Source, speaker: str, cuts: list[dict[str, str]]) -> tuple[Pcm, list[Segment]]:
    import numpy as np

    fade = np.linspace(0, 1, SAMPLE_RATE // 200)
    tasks = {task: _read(source, speaker, task) for task in sorted({cut["task"] for cut in cuts})}
    pieces, segments, at = [], [], 0
    # Touching pieces of one kind are one event.
    for kind, touching in groupby(cuts, lambda cut: cut["kind"]):
        began = at
        for cut in touching:
            start, end = (round(float(cut[edge]) * SAMPLE_RATE) for edge in ("start", "end"))
            if len(piece := tasks[cut["task"]][start:end].astype(float)) < end - start:
                raise InputError(
                    f"{speaker}/{cut['task']}.wav ends before {cut['end']} s. Unpack it again."
                )
            piece[: fade.size] *= fade
            piece[-fade.size :] *= fade[::-1]
            pieces.append(piece)
            at += piece.size
        if kind != "silence":
            segments.append(Segment(began / SAMPLE_RATE, at / SAMPLE_RATE, kind))
    return np.rint(np.concatenate(pieces)).astype(np.int16), segments


def _read(source: Source, speaker: str, task: str) -> Pcm:
    """At 16 kHz and 16 bits, as the recordings were when the pieces were chosen."""
    if not (path := source.named(f"{task}.wav", speaker)):
        raise InputError(f"The copy in --source lacks {speaker}/{task}.wav.\n{_HOW}")
    scaled = breathbench.read_audio(path, channel="mix") * 2**15
    return scaled.round().clip(-(2**15), 2**15 - 1).astype("int16")
