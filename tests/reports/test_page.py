"""Pages as Chromium shows them. The `tab` fixture fails on any script error or request."""

import numpy as np
import pytest

from libsadapt.reports.page import Matrix, Page, Section, Table, Text, Tile, number, write_page
from libsadapt.reports.plots import Label, Series, boxes, curves, scatter, spectrum
from libsadapt.simulation import chemcam_axis

MARKUP = '</script><img src=x onerror="alert(1)">{{ 7 * 7 }} & é玄武岩'


@pytest.fixture
def show(tab, tmp_path):
    def shown(*blocks, text="Title"):
        write_page(Page(text, text, [Section(text, blocks)], [Tile(text, text, text)]), path)
        tab.goto(path.as_uri())
        tab.wait_for_selector(".plot > svg > svg", state="attached")
        return tab

    path = tmp_path / "page.html"
    return shown


def x_ticks(tab):
    return [float(text.replace(",", "")) for text in tab.locator(".x-tick").all_text_contents()]


def x_pixel(tab, value):
    boxes = [tick.bounding_box() for tick in tab.locator(".x-tick").all()]
    slope = np.polyfit(x_ticks(tab), [box["x"] + box["width"] / 2 for box in boxes], 1)
    return float(np.polyval(slope, value))


@pytest.fixture
def doublet(show):
    """Two lines of one channel each, 0.6 nm apart, among 40,000 channels."""
    axis, counts = np.linspace(200, 1000, 40_001), np.zeros(40_001)
    counts[[19_450, 19_480]] = 900, 500
    labels = [Label("Na I 589.00", 589.0, 900), Label("Na I 589.59", 589.6, 500)]
    series = [Series("a", axis, counts, labels=labels), Series("b", axis, counts, hidden=True)]
    return show(spectrum("Doublet", series))


def test_dragging_zooms_in_and_makes_room_for_names(doublet):
    tab = doublet
    assert tab.locator(".name").all_text_contents() == ["Na I 589.00"]
    assert tab.locator(".trace").bounding_box()["height"] > 200
    level = tab.locator(".plot > svg").bounding_box()["y"] + 200
    start, stop = x_pixel(tab, 580), x_pixel(tab, 600)
    tab.mouse.move(start, level)
    tab.mouse.down()
    tab.mouse.move(stop, level)
    tab.mouse.up()
    assert (x_ticks(tab)[0], x_ticks(tab)[-1]) == pytest.approx((580, 600), abs=2.5)
    assert tab.locator(".name").all_text_contents() == ["Na I 589.00", "Na I 589.59"]
    name = tab.locator(".name").last.bounding_box()
    assert name["x"] + name["width"] / 2 == pytest.approx(x_pixel(tab, 589.6), abs=3)
    tab.mouse.move(x_pixel(tab, 595), level)
    assert "Wavelength (nm): 59" in tab.locator(".readout").inner_text()
    tab.mouse.dblclick(start, level)
    assert (x_ticks(tab)[0], x_ticks(tab)[-1]) == (200, 1000)


def test_keys_zoom_and_the_legend_chooses_spectra(doublet):
    tab = doublet
    tab.locator(".plot > svg").press("+")
    assert (x_ticks(tab)[0], x_ticks(tab)[-1]) == (400, 800)
    tab.get_by_role("button", name="Show all").click()
    assert x_ticks(tab)[0] == 200
    tab.get_by_role("button", name="b", exact=True).click()
    assert tab.locator(".trace").count() == 2
    tab.get_by_role("button", name="a", exact=True).click()
    assert (tab.locator(".trace").count(), tab.locator(".name").count()) == (1, 0)


def test_no_line_crosses_a_detector_gap_or_a_missing_value(show):
    counts = np.ones(6144)
    counts[100] = np.nan
    tab = show(spectrum("Gaps", [Series("a", chemcam_axis(), counts)]))
    assert tab.locator(".trace").get_attribute("d").count("M") == 4


def test_all_text_stays_text(show):
    series = [
        Series(MARKUP, [1, 2], [1, 2], notes=[MARKUP] * 2, labels=[Label(MARKUP, 1.5, 2)])
    ] * 2
    tab = show(
        Text(MARKUP),
        Table(MARKUP, [MARKUP], [[MARKUP]], MARKUP),
        Matrix(MARKUP, [MARKUP], [MARKUP], np.array([[1]])),
        scatter(MARKUP, series, MARKUP, MARKUP, caption=MARKUP),
        boxes(MARKUP, {MARKUP: [1, 2]}, MARKUP),
        text=MARKUP,
    )
    assert tab.locator("img").count() == 0
    assert tab.title() == MARKUP
    for selector in (
        "h1",
        "h2",
        "h3",
        "dt",
        "td",
        "th",
        ".matrix th",
        ".key",
        ".name",
        "figcaption",
    ):
        assert tab.locator(selector).first.text_content() == MARKUP


@pytest.mark.parametrize("values", [[], [np.nan, np.inf], [3.0], [0.0, 0.0], [-1e14, 1e-9]])
def test_any_values_can_be_drawn(show, values):
    series = [Series("a", values, values, values, values)]
    tab = show(
        curves("Curves", series, "x", "y", y_limits=(-1e15, 100)),
        scatter("Scatter", series, "x", "y", diagonal=True),
        boxes("Boxes", {"a": values}, "y"),
        spectrum("Spectrum", [Series("a", 300 + np.arange(len(values)), values)]),
    )
    assert tab.locator(".plot > svg > svg").count() == 4
    assert tab.locator(".scatter circle").count() == np.isfinite(values).sum()
    assert "NaN" not in tab.locator("main").inner_html()


def test_a_page_fits_a_phone(show, tab):
    tab.set_viewport_size({"width": 390, "height": 800})
    show(spectrum("S" * 90, [Series("a", [1, 2], [1, 2])]), Table("", "abcd", [["x" * 40] * 4]))
    assert tab.evaluate("document.documentElement.scrollWidth") <= 390


def test_numbers_keep_three_figures():
    values = (0.5, 99.96, 12345.6, 1.5e13, None, np.nan)
    assert [number(v) for v in values] == ["0.500", "100", "12,346", "1.50e+13", "–", "–"]
