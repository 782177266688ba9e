"""Edits from several places, and the doubtful places."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import breathbench as bb
from breathbench import Segment
from breathbench.execution.prediction import checked
from breathbench.reviews.doubts import differences, doubts_about, near_misses
from breathbench.reviews.folder import Edit

BREATH, MOVED, OTHER = (Segment(2.2, end, "breath") for end in (2.7, 2.8, 2.9))
NEW = Segment(4.6, 5.4, "breath")


def breaths(out):
    return [segment for segment in bb.read_labels(out / "a.TextGrid") if segment.label == "breath"]


def test_two_servers_at_once_lose_no_edit(out, opened):
    folders = [opened(out), opened(out)]
    coughs = [Segment(n / 4, n / 4 + 0.125, "cough") for n in range(24)]

    def add(number):
        with (folder := folders[number % 2]).locked():
            folder.apply("a", Edit(str(number), add=(coughs[number],)))

    with ThreadPoolExecutor(6) as threads:
        list(threads.map(add, range(24)))
    assert [s for s in bb.read_labels(out / "a.TextGrid") if s.label == "cough"] == coughs


def test_an_edit_that_is_sent_again_after_a_restart_does_nothing(out, opened):
    opened(out).apply("a", Edit("1", add=(NEW,)))
    opened(out).apply("a", Edit("2", remove=(NEW,)))
    opened(out).apply("a", Edit("1", add=(NEW,)))
    assert breaths(out) == [BREATH]


def test_an_old_edit_does_not_reach_labels_that_started_afresh(out, opened):
    edit = Edit("1", status="reviewed", start=opened(out).progress("a").start)
    (out / "a.TextGrid").unlink()
    bb.review(out.parent / "study", out, serve=False)
    opened(out).apply("a", edit)
    assert set(bb.review(out, serve=False)["status"]) == {"draft"}


def test_two_changes_to_one_event_both_stay_and_become_a_doubt(out, opened):
    folder = opened(out)
    assert not folder.apply("a", Edit("1", remove=(BREATH,), add=(MOVED,)))
    assert "two places" in folder.apply("a", Edit("2", remove=(BREATH,), add=(OTHER,)))[0]
    assert breaths(out) == [MOVED, OTHER]
    assert folder.progress("a").doubts[-1].start == 2.2


def test_only_edits_that_were_saved_over_are_offered_back(out, opened):
    folder, stale = opened(out), bb.read_labels(out / "a.TextGrid")
    folder.apply("a", Edit("1", remove=(BREATH,), add=(MOVED, NEW)))
    fresh = folder.segments("a")
    saved_over = folder.progress("a").saved_over
    assert saved_over(fresh) == ([], [])
    assert saved_over([OTHER if s == MOVED else s for s in fresh]) == ([], [])
    assert saved_over(stale) == ([BREATH], [MOVED, NEW])


def test_notes_in_a_file_from_praat_are_kept_in_a_copy(out, opened):
    noted = (out / "a.TextGrid").read_text().replace('text = ""', 'text = "silence"', 1)
    (out / "a.TextGrid").write_text(noted, "utf-16")
    (folder := opened(out)).apply("a", Edit("1", add=(NEW,)))
    folder.apply("a", Edit("2", remove=(BREATH,)))
    assert [copy.read_text("utf-16") for copy in out.glob("*.bak")] == [noted]
    assert bb.load_dataset(out, drafts=True).references["a"].count(NEW) == 1


@pytest.mark.parametrize("bad", [(1, 2, "sneeze"), (1, 99, "breath"), (2, 1, "breath")])
def test_a_bad_edit_changes_nothing(out, opened, bad):
    with pytest.raises(ValueError, match=r"sneeze|end"):
        opened(out).apply("a", Edit("1", remove=(BREATH,), add=(bad,), status="reviewed"))
    assert breaths(out) == [BREATH]
    assert set(bb.review(out, serve=False)["status"]) == {"draft"}


def test_whoever_changes_reviewed_labels_is_credited_too(out, opened):
    folder = opened(out)
    folder.apply("a", Edit("1", "Ann", status="reviewed"))
    folder.apply("a", Edit("2", "Looker", settle=(0,)))
    folder.apply("a", Edit("3", "Bob", add=(NEW,)))
    assert bb.review(out, serve=False)["reviewed_by"].tolist() == ["Ann, Bob", ""]


def test_doubts():
    rows = [
        ((0, 1, "speech"), 0.99),
        ((1.2, 1.5, "breath"), 0.6),
        ((2, 3, "speech"), 0.99),
        ((4, 5, "speech"), 0.99),
        ((6, 7, "speech"), 0.99),
        ((7.1, 7.15, "breath"), 0.99),
        ((8, 11, "ignore"), 1),
        ((9, 10, "breath"), 0.5),
    ]
    found = doubts_about(*zip(*rows, strict=True), [Segment(5.2, 5.5, "breath")])
    assert [(d.start, d.end) for d in found] == [(1.2, 1.5), (3, 4), (5.2, 5.5), (7.1, 7.15)]


def test_a_near_miss_is_a_possible_breath_away_from_those_that_were_found():
    chances = np.repeat([0, 0.3, 0.9, 0, 0.3, 0, 0.1, 0, 0.4], [50, 20, 30, 50, 30, 20, 50, 45, 5])
    output = bb.segments_from_probabilities({"breath": chances}, hop=0.01, duration=3)
    assert near_misses(checked(output, 3, 0, curves=True)) == [(1.495, 1.795, "breath")]


def test_one_pause_puts_only_itself_in_question():
    raters = {"Ann": [(0, 9, "speech")], "Bob": [(0.05, 4, "speech"), (4.5, 9, "speech")]}
    [found] = differences(raters, bb.Rule())
    assert (found.start, found.end, found.reason) == (4, 4.5, "Only Ann has speech here")


def test_disagreements_at_one_place_are_one_decision():
    raters = {"Ann": [(1, 2, "breath"), (4, 5, "breath")], "Bob": [(1.2, 2.5, "cough")]}
    assert [(d.start, d.end, d.reason) for d in differences(raters, bb.Rule())] == [
        (1, 2.5, "Ann and Bob differ on breath and cough"),
        (4, 5, "Only Ann has this breath"),
    ]
