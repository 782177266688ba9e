import json
from dataclasses import replace
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from breathbench import InputError, check, format_drift
from breathbench.drift.report import Change, Mover, SegmenterReport


@pytest.fixture(scope="module")
def report(result):
    """Breaths that were 30 ms late are lost, and the speech is now right."""
    return check(
        result(lambda _, segments: [(a + 0.03, b, c) for a, b, c in segments]),
        result(lambda _, segments: [s for s in segments if s.label == "speech"], code="edited"),
    )


def saying(text, report):
    """The report with a user's text in each place that can hold some."""
    segmenter = SegmenterReport(
        text,
        failures=[text],
        differences=report.segmenters[0].differences[:1],
        movers=[Mover(text, 1.0, "breath", "time_f1", 0.0, 1.0)],
        changes=[Change(text, text, text)],
    )
    return replace(report, caveats=replace(report.caveats, dataset=text), segmenters=[segmenter])


def test_the_table_gives_old_new_the_difference_and_a_verdict(report):
    rows = [line.split() for line in format_drift(report).splitlines()]
    assert ["speech", "onset_error", "better", "0.0300", "0.0000", "-0.0300", "0.001"] in rows
    assert ["breath", "event_recall", "worse", "1.0000", "0.0000", "-1.0000", "0.001"] in rows
    assert ["breath", "onset_error", "undefined", "0.0300", "-", "-", "0.001"] in rows
    assert ["mine", "code", "same", "edited"] in rows


def test_each_table_of_scores_says_that_it_is_synthetic(report):
    titles = [line for line in format_drift(report, "markdown").splitlines() if line[:1] == "#"]
    assert ["synthetic" in title for title in titles] == [True, True, True, False]
    assert titles[-1] == "### What else changed"


def test_junit_has_a_case_for_each_segmenter(report):
    both = replace(report, segmenters=[*report.segmenters, SegmenterReport("steady")])
    suite = ElementTree.fromstring(format_drift(both, "junit")).find("testsuite")
    assert (suite.get("tests"), suite.get("failures")) == ("2", "1")
    assert "synthetic" in suite.get("name")
    mine, steady = suite
    assert "event_recall" in mine.find("failure").text
    assert (steady.get("name"), len(steady)) == ("steady", 0)


def test_json_has_null_for_an_undefined_value(report):
    content = json.loads(format_drift(report, "json"), parse_constant=pytest.fail)
    assert content["drifted"]
    assert content["synthetic"]
    undefined = [d for d in content["segmenters"][0]["differences"] if d["verdict"] == "undefined"]
    assert {d["new"] for d in undefined} == {None}


def test_markup_stays_text(report):
    hostile = saying("<b>a|b</b> [x](y)\n# z\x1b[2J", report)
    markdown = format_drift(hostile, "markdown")
    assert not any(markup in markdown for markup in ("<b>", "a|b", "[x]", "\n# z", "\x1b"))
    assert "\x1b" not in format_drift(hostile)
    case = ElementTree.fromstring(format_drift(hostile, "junit")).find(".//testcase")
    assert case.get("name").startswith("<b>a|b</b>")


@given(st.text(st.characters() | st.sampled_from("<>&\"'\x00\uffff]")))
def test_any_text_gives_valid_xml_and_json(report, text):
    assert (
        ElementTree.fromstring(format_drift(saying(text, report), "junit")).find(".//failure").text
    )
    assert json.loads(format_drift(saying(text, report), "json"))["dataset"] == text


def test_an_unknown_format_lists_the_known_ones(report):
    with pytest.raises(InputError, match="junit"):
        format_drift(report, "xml")


@pytest.mark.parametrize("encoding", ["utf-16", "utf-8-sig", "cp1252"])
def test_junit_survives_a_shell_that_saves_it_in_another_encoding(report, encoding):
    saved = format_drift(saying("Michał", report), "junit").encode(encoding)
    assert ElementTree.fromstring(saved).find(".//testcase").get("name") == "Michał"
