"""From results to boards."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path

from breathbench.core.errors import check_seed
from breathbench.core.messages import note
from breathbench.core.segments import BREATH
from breathbench.dataset.model import Dataset
from breathbench.leaderboards.entrants import entrants_of
from breathbench.leaderboards.figures import figures_of
from breathbench.leaderboards.groups import is_speaker, split
from breathbench.leaderboards.inspection import worst_pictures
from breathbench.leaderboards.lineup import Lineup, line_up
from breathbench.leaderboards.model import Board
from breathbench.leaderboards.originals import DatasetOrFolder, original_datasets
from breathbench.leaderboards.sources import ResultOrFolder, Source, comparable_sources
from breathbench.scoring.curves import CURVES
from breathbench.scoring.metrics import METRICS, Metric
from breathbench.scoring.scores import checked_metric


def leaderboard(
    results: ResultOrFolder | Iterable[ResultOrFolder],
    *,
    metric: str = "event_f1",
    label: str = BREATH,
    by: str | None = None,
    dataset: DatasetOrFolder | Iterable[DatasetOrFolder] = (),
    spectrograms: int = 0,
    seed: int = 0,
) -> list[Board]:
    """A board for each set of results that share a dataset fingerprint and a scoring rule.

    `results` are results, their folders, or folders of those. `by` splits each board by a manifest
    column, and `spectrograms` adds pictures of that many of its worst recordings. Only these two
    read the dataset, and `dataset` says where it has moved.

    >>> (board,) = leaderboard(["results/demo"], metric="time_f1")  # doctest: +SKIP
    >>> board.figures.query("label == 'breath' and metric == 'time_f1'")  # doctest: +SKIP
    """
    checked_metric(metric, label)
    check_seed(seed)
    offered = [dataset] if isinstance(dataset, Dataset | str | Path) else list(dataset)
    by_manifest = bool(by and not is_speaker(by))
    comparable = comparable_sources(results)
    lineups = [line_up(sources) for sources in comparable]
    needed = by_manifest or spectrograms
    originals = original_datasets([each.result for each in lineups], offered) if needed else []
    boards = []
    for sources, lineup, original in zip_longest(comparable, lineups, originals):
        board = _board(sources, lineup, [*METRICS.values(), *CURVES], metric, label, seed)
        if by:
            parts = split(lineup, by, original if by_manifest else None)
            groups = [
                replace(
                    _board(sources, part, METRICS.values(), metric, label, seed), by=by, group=group
                )
                for group, part in parts.items()
            ]
            board = replace(board, by=by, groups=groups)
        if spectrograms > 0:
            pictures = worst_pictures(
                sources, lineup, original, METRICS[metric], label, spectrograms
            )
            board = replace(board, pictures=pictures)
        _note_unranked(board, lineup.result.dataset.annotated)
        boards.append(board)
    if len(boards) > 1:
        note(
            f"The results differ in dataset, condition or rule, so they make {len(boards)} boards."
        )
    return boards


def _board(
    sources: Sequence[Source],
    lineup: Lineup,
    measures: Collection[Metric],
    metric: str,
    label: str,
    seed: int,
) -> Board:
    figures, p_values = figures_of(lineup, measures, metric, label, seed)
    entrants = {entrant.name: entrant for entrant in entrants_of(sources, lineup.names[:-1])}
    result, cards = lineup.result, [source.result.dataset for source in sources]
    return Board(
        dataset=result.dataset.name,
        fingerprint=result.dataset.fingerprint,
        synthetic=any(card.synthetic for card in cards),
        labelled_by=_joined(card.labelled_by for card in cards),
        licence=_joined(card.licence for card in cards),
        citation=_joined(card.citation for card in cards),
        split=result.setup.split or "",
        condition=str(result.setup.condition or ""),
        rule=result.rule,
        recordings=len(lineup.recordings),
        seconds=float(lineup.recordings["duration"].sum()),
        speakers=lineup.speakers,
        without_speaker=int((lineup.recordings["person"] == "").sum()),
        metric=metric,
        label=label,
        seed=seed,
        entrants=[entrants[name] for name in p_values.index],
        figures=figures,
        p_values=p_values,
    )


def _joined(texts: Iterable[str]) -> str:
    """A card is no part of the fingerprint, so results can differ in what theirs said."""
    return "; ".join(dict.fromkeys(filter(None, texts)))


def _note_unranked(board: Board, annotated: Collection[str]) -> None:
    if len(annotated) == 1 and board.label not in annotated:
        (marked,) = annotated
        note(f"{board.dataset} marks only {marked}, so nothing is ranked. Add --label {marked}.")
