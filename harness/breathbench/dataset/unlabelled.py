"""Extra audio to train on, which needs no labels."""

from dataclasses import replace
from pathlib import Path

from breathbench.core.errors import InputError
from breathbench.core.messages import note
from breathbench.dataset.card import card_reading, read_card
from breathbench.dataset.loading import load_dataset
from breathbench.dataset.model import Dataset
from breathbench.labels.options import Reading


def as_unlabelled(extra: Dataset | str | Path, main: Dataset) -> Dataset:
    """More audio from the same study, unless its card says otherwise.

    It takes the main dataset's corpus, channel and way of naming speakers, so that the ids compare.
    """
    if not isinstance(extra, Dataset):
        own = read_card(folder) if (folder := Path(extra).expanduser()).is_dir() else Reading()
        inherited = card_reading(main.card, main.reading)
        any_label = Reading({"*": "background"}, channel=own.channel or inherited.channel)
        source, pattern = extra, inherited.speakers
        extra = load_dataset(source, any_label)
        if pattern and not all(recording.speaker for recording in extra.recordings):
            try:
                extra = load_dataset(source, replace(any_label, speakers=pattern))
            except InputError as error:
                note(f"The speakers of {extra.name} stay unknown: {error}")
    if main.states_corpus and not extra.states_corpus:
        return replace(extra, card=replace(extra.card, corpus=main.corpus))
    return extra
