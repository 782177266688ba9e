"""Finding a segmenter's best settings on a dataset."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import inf
from pathlib import Path
from typing import Any, Unpack

import pandas as pd

from breathbench.core.errors import InputError, listing
from breathbench.core.messages import note
from breathbench.core.segmenter import Segmenter
from breathbench.core.spec import format_spec
from breathbench.dataset.dataset import Dataset
from breathbench.dataset.loading import as_dataset
from breathbench.dataset.splits import note_part, tuning_part
from breathbench.execution.candidates import size
from breathbench.execution.options import ExecutionOptions
from breathbench.execution.pool import open_pool
from breathbench.execution.selection import Selection
from breathbench.reports.tables import Table, format_number
from breathbench.results.caveats import Caveats
from breathbench.scoring.metrics import METRICS
from breathbench.scoring.rule import RuleSettings
from breathbench.workflows.runner import refuse_leakage
from breathbench.workflows.searching import Search, objective, run_searches

_SHOWN = 5


class Options(RuleSettings, ExecutionOptions, total=False):
    """The keywords of `tune`. Each is the flag of the same name."""


@dataclass(frozen=True, repr=False)
class Tuned:
    """What `tune` found. It prints as a table of the best few settings."""

    # The best setting, as `-s` takes it, and as the parameters that it changed.
    spec: str
    settings: dict[str, Any]
    label: str
    metric: str
    # The values that each parameter could take, as `--vary` takes them.
    ranges: dict[str, str]
    # A row for each setting, the best first: its parameters, the metrics and event counts of
    # `label`, and `failures`. The row with the index 0 is where the search started.
    table: pd.DataFrame
    caveats: Caveats

    def __repr__(self) -> str:
        rows = self.table.loc[list(dict.fromkeys([*self.table.index[:_SHOWN], 0]))]
        order = list(self.table.index)
        ranks = [f"{order.index(i) + 1}{'' if i else ' (start)'}" for i in rows.index]
        metrics = [METRICS[name] for name in dict.fromkeys([self.metric, "event_f1", "time_f1"])]
        lines = [[m.title(self.label), *map(format_number, rows[m.name])] for m in metrics]
        lines += [[name, *rows[name]] for name in ("predicted_events", "pairs", *self.ranges)]
        title = f"The best of {len(self.table)} settings by {metrics[0].title(self.label)}"
        notes = ["These scores chose the settings, so they are too high. Report `run --tune`."]
        return Table(title, ["rank", *ranks], lines, notes, caveats=self.caveats).render("table")


def tune(
    dataset: Dataset | str | Path,
    segmenter: str | Segmenter,
    *,
    metric: str | None = None,
    label: str | None = None,
    vary: Mapping[str, Any] | None = None,
    budget: int | None = None,
    split: str | None = None,
    seed: int = 0,
    **options: Unpack[Options],
) -> Tuned:
    """Try `budget` settings (50) of a segmenter, and rank them by a metric of the class `label`.

    The default is breath event F1, or speech time F1 where only speech is marked. `vary` maps
    parameters to a `(low, high)` pair, a list of values, or None for the declared range. Without
    it, all that declare a range vary. It reads the dev split, or else all but the test split.

    >>> best = tune("demo", "stft", vary={"min_breath": [0.2, 5]}, jobs=1)
    >>> best.spec, len(best.table)
    ('stft:min_breath=0.2', 3)
    """
    with open_pool(options, Options) as pool:
        whole = as_dataset(dataset)
        part, rule = tuning_part(whole, split), whole.card.scoring.overridden(options)
        goal = objective(part, rule, metric, label, budget)
        job = Selection(pool, seed=seed).one(segmenter)
        refuse_leakage(job, part, "tuned")
        wanted = {name.replace("-", "_"): values for name, values in (vary or {}).items()}
        search = Search(job, goal, pool, wanted)
        if len(search.settings) == 1:
            raise InputError(
                f"{job.name} has no other setting to try. Give parameters their values with "
                "--vary NAME=LOW..HIGH or --vary NAME=A,B,C."
            )
        if len(search.settings) == goal.budget <= (every := size(search.ranges)) < inf:
            note(f"The lists make {every} combinations. To try all, add --budget {every + 1}.")
        note_part("Tuning on", part, whole)
        search.recordings = {recording.id: recording for recording in part.recordings}
        run_searches([search], pool)
    scores = search.ranked(part)
    if scores[goal.metric].isna().all():
        raise InputError(f"{goal.metric} is undefined for every setting. Choose another --metric.")
    start = {name: job.parameters[name] for name in search.ranges}
    values = pd.DataFrame([start | setting for setting in search.settings], dtype=object)
    best = search.settings[scores.index[0]]
    caveats = Caveats().about(
        part.card, dataset=part.name, split=listing(part.splits), rule=str(rule)
    )
    table = pd.concat([values.loc[scores.index], scores], axis=1)
    spec = format_spec(job.segmenter, job.given | best)
    return Tuned(spec, best, goal.label, goal.metric, search.described, table, caveats)
