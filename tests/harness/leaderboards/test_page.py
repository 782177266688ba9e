"""The page in a real browser."""

import pytest

from breathbench import Card, format_leaderboard, leaderboard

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
    page.on("request", lambda request: events.append(request.url))
    file = tmp_path / "board.html"

    def open_page(boards):
        file.write_text(format_leaderboard(boards, "html"), "utf-8")
        page.goto(file.as_uri())
        return page

    yield open_page
    page.close()
    assert events == [file.as_uri()]


def test_columns_sort_both_ways_with_undefined_last(visit, boards):
    table = visit(boards).locator("table").first

    def after_pressing(name):
        table.get_by_role("button", name=name).press("Enter")
        return table.get_by_role("rowheader").all_text_contents()

    assert after_pressing("recall") == [ODD, "mid", "low", "blind", "(all speech)"]
    assert after_pressing("recall") == ["blind", "(all speech)", "low", "mid", ODD]
    assert table.locator("[aria-sort=ascending]").text_content() == "recall"
    assert after_pressing("precision") == ["low", "mid", ODD, "blind", "(all speech)"]
    assert after_pressing("precision")[3:] == ["blind", "(all speech)"]
    assert after_pressing("segmenter")[2:] == ["blind", "low", "mid"]


def test_charts_show_the_figures_and_users_text_stays_text(visit, boards):
    page = visit(boards)
    assert page.locator("img").count() == 0
    assert page.locator("dd").first.text_content() == ODD
    assert all("synthetic data" in text for text in page.locator("caption").all_text_contents())

    row = page.locator("tbody tr").nth(1)
    bar, dot = row.locator(".bar").bounding_box(), row.locator(".bar b").bounding_box()
    assert (dot["x"] + dot["width"] / 2 - bar["x"]) / bar["width"] == pytest.approx(
        22 / 29, abs=0.01
    )
    chart = page.locator(".curves").first
    chart.get_by_role("button", name="low").click()
    # Shifted by a fifth of their length, its breaths pair up to an overlap of 2/3.
    heights = chart.locator(".chosen polyline").evaluate("line => [...line.points].map(p => p.y)")
    assert heights == [110] * 6 + [220] * 3
    assert (
        chart.locator(".chosen polygon").evaluate("band => getComputedStyle(band).opacity") != "0"
    )


def test_it_fits_a_phone_and_prints_whole(visit, boards):
    page = visit(boards)
    page.set_viewport_size({"width": 360, "height": 700})
    ranked = page.locator(".ranked").first.bounding_box()
    assert ranked["x"] + ranked["width"] <= 360
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert page.locator(".board > details:not([open])").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.emulate_media(media="print")
    page.set_viewport_size({"width": 700, "height": 1000})  # A4 less its margins
    assert page.evaluate("document.documentElement.scrollWidth") == 700


def test_spectrograms_appear_when_asked_for(visit, clinic):
    page = visit(leaderboard(clinic / "result", spectrograms=1))
    assert page.locator("img").evaluate("image => image.naturalWidth") > 1000
    assert "visit" not in page.inner_text("body")
