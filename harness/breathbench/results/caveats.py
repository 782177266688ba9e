"""What a reader must know of a table that was copied alone. Every table takes it from here."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

import pandas as pd

from breathbench.core.messages import counted
from breathbench.core.names import untuned


@dataclass(frozen=True, kw_only=True)
class Caveats:
    """Each field is also a column of the scores, so that CSV and JSON say the same."""

    rule: str = ""
    dataset: str = ""
    synthetic: bool = False
    spliced: bool = False
    labelled_by: str = ""
    drafted_by: str = ""
    split: str = ""
    condition: str = ""
    # By segmenter, the number of recordings on which it failed...
    failures: Mapping[str, int] = field(default_factory=dict)
    # ...and the number whose reference is its own output.
    own_output: Mapping[str, int] = field(default_factory=dict)

    def about(self, card: object, **rest: Any) -> Self:
        """With the fields that a dataset's card, or a result's copy of it, has too."""
        shared = {name: getattr(card, name) for name in vars(self) if hasattr(card, name)}
        return replace(self, **shared | rest)

    @classmethod
    def from_table(cls, table: pd.DataFrame) -> Self:
        """From whichever of its columns a table has."""
        values: dict[str, Any] = {}
        for name, default in vars(cls()).items():
            if name in table and isinstance(default, Mapping):
                values[name] = table.groupby("segmenter", sort=False)[name].max().to_dict()
            elif name in table and (known := table[name].dropna().tolist()):
                values[name] = known[0]
        return cls(**values)

    def added_to(self, table: pd.DataFrame) -> pd.DataFrame:
        columns = {
            name: [value.get(segmenter, 0) for segmenter in table["segmenter"].tolist()]
            if isinstance(value, Mapping)
            else value
            for name, value in vars(self).items()
        }
        return table.assign(**columns)

    @property
    def is_spliced(self) -> bool:
        return self.spliced or self.labelled_by.lower().startswith("spliced")

    @property
    def data(self) -> str:
        """The dataset and what kind it is, as in "demo, synthetic data, snr=10"."""
        parts = [
            self.dataset,
            "synthetic data" if self.synthetic else "",
            "spliced data" if self.is_spliced else "",
            "model-labelled" if self.labelled_by.lower().startswith("model-labelled") else "",
            self.drafted_by and f"labels drafted by {self.drafted_by}",
            self.split and f"{self.split} split",
            self.condition,
        ]
        return ", ".join(filter(None, parts))

    def heading(self, title: str) -> str:
        return f"{title}{self.data and f' on {self.data}'} ({self.rule})"

    def marks(self, segmenter: str) -> str:
        """What follows a segmenter's name. The notes explain it."""
        failed = " (!)" if self.failures.get(segmenter) else ""
        own = " (own output)" if self.own_output.get(segmenter) else ""
        return failed + (" (drafter)" if self._drafted(segmenter) else own)

    def _drafted(self, segmenter: str) -> bool:
        """Other settings of the same segmenter share its habits, so they count too."""
        drafters = (spec.partition(":")[0] for spec in self.drafted_by.split("; "))
        return untuned(segmenter).partition(":")[0] in drafters

    @property
    def notes(self) -> list[str]:
        drafts = f"Labels drafted by {self.drafted_by}. Corrected drafts favour their drafter."
        notes = [drafts] if self.drafted_by else []
        for name, number in self.failures.items():
            some = counted(number, "recording")
            if number:
                notes.append(f"(!) {name} failed on {some}, scored as empty.")
        for name, number in self.own_output.items():
            some = counted(number, "recording")
            if number and self._drafted(name):
                notes.append(f"The labels of {some} are {name}'s drafts, unchanged.")
            elif number:
                own = f"{name} is scored against its own output on {some}."
                notes.append(f"{own} Those scores say nothing of its accuracy.")
        return notes
