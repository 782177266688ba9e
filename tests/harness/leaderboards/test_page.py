"""The page in a real browser."""

import io

import matplotlib.image
import pandas as pd
import pytest

from breathbench import Card, format_leaderboard, leaderboard
from breathbench.leaderboards.tables import differences

ODD = '"><img src=x onerror="document.title=1"></script>&amp;' + "long" * 12


@pytest.fixture(scope="module")
def boards(make_result):
    found = {
        "low": [(2, 0.1), (3, 0.1), (1, 0.1)],
        ODD: [(6, 0.02), (6, 0.02), 5],
        "blind": [0] * 3,
        "mid": [4, 2, 5],
    }
    card = Card(name=ODD, labelled_by=ODD, synthetic=True)
    return leaderboard(make_result(found, [ODD, "b", "b"], card=card), by="speaker")


@pytest.fixture
def visit(browser, tmp_path):
    """Opens boards as a page, which must log nothing and request nothing."""
    page, events = browser.new_page(), []
    page.on("console", lambda message: events.append(message.text))
    page.on("pageerror", lambda error: events.append(error))
    page.on("request", lambda request: events.extend([request.url] * (request.url[:5] != "blob:")))
    file = tmp_path / "board.html"

    def open_page(boards):
        file.write_text(format_leaderboard(boards, "html"), "utf-8")
        page.goto(file.as_uri())
        return page

    yield open_page
    page.close()
    assert events == [file.as_uri()]


def test_columns_sort_both_ways_with_undefined_last(visit, boards):
    table = visit(boards).locator(".ranking table")

    def after_pressing(name):
        table.get_by_role("button", name=name, exact=True).press("Enter")
        return table.get_by_role("rowheader").all_text_contents()

    assert after_pressing("recall") == [ODD, "mid", "low", "blind", "(all speech)"]
    assert after_pressing("recall") == ["blind", "(all speech)", "low", "mid", ODD]
    assert table.locator("[aria-sort=ascending]").text_content() == "recall"
    assert after_pressing("precision") == ["low", "mid", ODD, "blind", "(all speech)"]
    assert after_pressing("precision")[3:] == ["blind", "(all speech)"]
    assert after_pressing("segmenter")[2:] == ["blind", "low", "mid"]


def test_classes_are_filtered_and_stay_together_when_sorted(visit, boards):
    part = visit(boards).locator("details").first
    part.locator("summary").click()
    table = part.locator("table").first
    assert table.locator("tbody td:first-child:visible").all_text_contents() == ["breath"] * 5
    part.get_by_label("Class").select_option("all")
    table.get_by_role("button", name="recall").click()
    classes = table.locator("tbody td:first-child:visible").all_text_contents()
    assert classes == ["breath"] * 5 + ["speech"] * 5 + ["overall"] * 5


def test_any_two_segmenters_compare_as_in_the_terminal(visit, boards):
    part = visit(boards).locator(".compare")
    for pair in [("low", "mid"), ("mid", "low"), ("blind", ODD)]:
        for side, name in enumerate(pair):
            part.locator(".side").nth(side).select_option(name)
        table = differences(boards[0], *pair)
        assert part.locator("caption").text_content() == table.heading
        cells = part.locator("tbody tr > *").all_text_contents()
        assert cells == [str(cell) for row in table.rows for cell in row]
    assert "B" in cells


def test_charts_show_the_figures_and_users_text_stays_text(visit, boards):
    page = visit(boards)
    assert page.locator("img").count() == 0
    assert page.locator("h2").first.text_content() == f"{ODD}: synthetic data"
    assert all("synthetic data" in text for text in page.locator("caption").all_text_contents())
    chart = page.locator("[data-name=overlap]")
    chart.get_by_role("button", name="low").click()
    ends = "lines => lines.map(line => [...line.points].map(point => point.y))"
    grid = chart.locator("svg > polyline").evaluate_all(ends)
    bottom, top = grid[0][0], grid[5][0]
    # Shifted by a fifth of their length, its breaths pair up to an overlap of 2/3.
    assert chart.locator(".chosen polyline").evaluate_all(ends)[0] == pytest.approx(
        [(bottom + top) / 2] * 6 + [bottom] * 3
    )
    assert chart.locator(".chosen polygon").evaluate("b => getComputedStyle(b).opacity") != "0"


def test_a_segmenter_has_one_colour_on_every_board(visit, make_result):
    results = [make_result({"a": [6], "b": [1]}), make_result({"b": [6, 6], "a (tuned)": [1, 1]})]
    colours = (
        visit(leaderboard(results))
        .locator("g[data-series] polyline")
        .evaluate_all(
            "lines => lines.map(l => l.parentNode.dataset.series[0] + l.getAttribute('stroke'))"
        )
    )
    assert len(set(colours)) == len({colour[1:] for colour in colours}) == 3


def test_charts_and_tables_can_be_saved_and_copied(visit, boards):
    page = visit(boards)

    def saved(part, format):
        with page.expect_download() as download:
            page.locator(part).get_by_role("button", name=f"Save {format}").click()
        return download.value.path().read_bytes()

    table = pd.read_csv(io.BytesIO(saved(".ranking", "CSV"))).set_index("segmenter")
    stated = boards[0].figures.query("metric == 'event_f1' and segmenter == 'mid'").iloc[0]
    assert table.loc["mid", ["breath event F1", "breath event F1 high"]].tolist() == pytest.approx(
        [22 / 29, stated["high"]], abs=1e-6
    )
    assert table.index[0] == ODD
    assert table["table"].str.contains("synthetic data").all()
    assert saved("[data-name=overlap]", "SVG").startswith(
        b'<svg xmlns="http://www.w3.org/2000/svg"'
    )
    pixels = matplotlib.image.imread(io.BytesIO(saved("[data-name=overlap]", "PNG")))
    assert pixels.shape[1] == 1760
    assert 0.9 < pixels[..., :3].mean() < 0.99
    copied = page.locator(".ranking tbody").evaluate(
        "body => (getSelection().selectAllChildren(body), getSelection().toString())"
    )
    assert [line.count("\t") for line in copied.strip().splitlines()] == [9] * 5


def test_it_fits_a_phone_keeps_its_headers_and_prints_whole(visit, boards):
    page = visit(boards)
    page.evaluate("document.querySelectorAll('details').forEach(part => part.open = true)")
    page.set_viewport_size({"width": 1280, "height": 200})
    page.locator(".ranking .fits tbody").evaluate("body => body.lastElementChild.scrollIntoView()")
    assert page.locator(".ranking thead th").first.bounding_box()["y"] == pytest.approx(0, abs=1)
    page.set_viewport_size({"width": 360, "height": 200})
    page.locator(".ranking .scroll:not(.fits)").wait_for()
    ranked = page.locator(".ranking td:nth-child(3)").first.bounding_box()
    assert ranked["x"] + ranked["width"] <= 360
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    box = page.locator(".ranking .scroll")
    assert box.evaluate("box => (box.scrollTop = 80, box.scrollTop)") == 80
    assert box.locator("thead th").first.bounding_box()["y"] == pytest.approx(
        box.bounding_box()["y"], abs=1
    )
    page.emulate_media(media="print")
    page.set_viewport_size({"width": 700, "height": 1000})  # A4 less its margins
    assert page.evaluate("document.documentElement.scrollWidth") == 700


def test_spectrograms_show_the_errors_of_one_segmenter(visit, clinic):
    page = visit(leaderboard(clinic / "result", spectrograms=1))
    assert page.locator("img").evaluate("image => image.naturalWidth") > 1000
    assert page.locator("figcaption").text_content() == (
        "Recording 1: good missed 2 of 6 breath events, and gave 0 false alarms. "
        "Its breath event F1 there is 0.800."
    )
    assert "visit" not in page.inner_text("body")
    (board,) = leaderboard(clinic / "result", spectrograms=1, segmenter="poor")
    assert "poor missed 6 of 6" in board.pictures[0].caption
    assert not leaderboard(clinic / "result", spectrograms=1, label="speech")[0].pictures
