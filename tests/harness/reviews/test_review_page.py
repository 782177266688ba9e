"""The page in a real browser."""

import os
import subprocess
import sys
import time
from contextlib import ExitStack

import numpy as np
import pytest
import soundfile
from playwright.sync_api import expect

import breathbench as bb
from breathbench.reviews.server import serving
from breathbench.scoring.disagreements import disagreements

START = [(0.5, 2.0, "speech"), (2.2, 2.7, "breath"), (3.0, 4.5, "speech"), (5.5, 7.0, "speech")]
FIRST, BREATH, SECOND, THIRD = START
PAUSE = (4.5, 5.5, "breath")
# Notes what is played: when it starts on the output's clock, its length and its first sample.
# `meter` holds the last two seconds that reached the speakers.
EAVESDROP = """window.played = [];
const start = AudioBufferSourceNode.prototype.start;
AudioBufferSourceNode.prototype.start = function (when) {
  played.push([Math.round(when * 16000), this.buffer.length, this.buffer.getChannelData(0)[0]]);
  start.call(this, when);
};
const connect = AudioNode.prototype.connect;
AudioNode.prototype.connect = function (to) {
  if (to === this.context.destination) {
    connect.call(this, (window.meter = new AnalyserNode(this.context, { fftSize: 32768 })));
  }
  return connect.call(this, to);
};"""
expect.set_options(timeout=30_000)


class Tab:
    def __init__(self, page, url):
        self.page = page
        page.goto(url)
        self.ready()

    def ready(self):
        self.page.evaluate("new Promise((drawn) => requestAnimationFrame(drawn))")
        expect(self.page.locator("#timeline")).to_have_attribute("aria-busy", "false")

    def press(self, keys):
        for key in keys.split():
            self.page.keyboard.press(key)

    def shows(self, text, where="main"):
        expect(self.page.locator(where)).to_contain_text(text, use_inner_text=True)

    def saved(self):
        self.ready()
        expect(self.page.locator("#saving")).to_have_text("Saved")

    def point(self, time, lane):
        """Where a time is in a lane, or on the spectrogram."""
        return self.page.evaluate(
            """async ([time, label]) => {
                const { x, lanes, bottom } = (await import("./timeline.js")).layout();
                const { left, top } = document.getElementById("timeline").getBoundingClientRect();
                const lane = lanes.find((lane) => lane.label === label);
                return [left + x(time), top + (lane ? lane.top + 12 : bottom - 50)];
            }""",
            [time, lane],
        )

    def drag(self, start, end, lane="sound"):
        self.page.mouse.move(*self.point(start, lane))
        self.page.mouse.down()
        self.page.mouse.move(*self.point(end, lane), steps=2)
        self.page.mouse.up()


@pytest.fixture
def visit(browser, opened):
    """Opens a tab on a folder or an address. No tab may fail, or ask anyone but its server."""
    context, faults, asked, servers = browser.new_context(), [], [], {}
    context.add_init_script(EAVESDROP)
    context.on("weberror", lambda error: faults.append(error.error))
    context.on("console", lambda m: "Failed to load" in m.text or faults.append(m.text))
    context.on("request", lambda request: asked.append(request.url))
    with ExitStack() as stack:

        def open_tab(place):
            if isinstance(place, str):
                servers[place] = place
            elif place not in servers:
                servers[place] = stack.enter_context(serving(opened(place), "Ann")).url
            return Tab(context.new_page(), servers[place])

        open_tab.asked = asked
        yield open_tab
        context.close()
    assert not faults
    assert all(url.startswith(tuple(servers.values())) for url in asked)


def labels(out, name="a"):
    return bb.read_labels(out / f"{name}.TextGrid")


def near(rows):
    """A pixel is about 8 ms."""
    return [(pytest.approx(a, abs=0.01), pytest.approx(b, abs=0.01), label) for a, b, label in rows]


def test_the_keys(visit, out):
    tab = visit(out)
    tab.press("n")
    tab.shows("A pause of 1.00 s has no breath")
    split = [(4.5, 4.995, "breath"), (5.005, 5.5, "breath")]
    for keys, expected in [
        ("b", [PAUSE]),
        ("x", split),
        ("c", [split[0], (5.005, 5.5, "cough")]),
        ("w w e", [split[0], (5.025, 5.49, "cough")]),
        ("ArrowLeft Delete", [(5.025, 5.49, "cough")]),
        ("z z z z Control+z", split),
        ("z z", []),
        ("y i", [(4.5, 5.5, "ignore")]),
    ]:
        tab.press(keys)
        tab.saved()
        assert labels(out) == sorted(START + expected), keys
    tab.press("m")
    tab.shows("b", "#name")
    tab.saved()
    tab.shows("reviewed by Ann", "#recordings li:first-child")
    assert list(bb.load_dataset(out).references) == ["a"]
    tab.press("n a")
    tab.saved()
    tab.page.reload()
    tab.shows("No doubtful places are left")
    assert labels(out, "b") == START


def test_the_mouse(visit, out):
    tab = visit(out)
    tab.drag(5.2, 4.8, "breath")
    tab.drag(2.7, 3.3, "breath")  # into the speech, which gives way
    tab.drag(7.3, 7.8)
    tab.press("c")
    tab.drag(4.0, 6.0, "speech")  # around the breath
    tab.page.mouse.click(*tab.point(1.2, "sound"))
    tab.press("x")
    tab.saved()
    speech = [(0.5, 1.195), (1.205, 2), (3.3, 4.8), (5.2, 7)]
    others = [(2.2, 3.3, "breath"), (4.8, 5.2, "breath"), (7.3, 7.8, "cough")]
    assert labels(out) == near(sorted([(*times, "speech") for times in speech] + others))


def test_two_tabs_and_praat(visit, out):
    one, two = visit(out), visit(out)
    stale = (out / "a.TextGrid").read_text()
    one.press("n b")
    two.press("ArrowRight d")
    for tab in one, two:
        tab.saved()
    assert labels(out) == [BREATH, SECOND, PAUSE, THIRD]
    two.shows("2 breaths")

    (out / "a.TextGrid").write_text(stale.replace("7.000000", "7.500000"))
    two.page.get_by_role("button", name="Restore the edits").click()
    two.saved()
    assert labels(out) == [BREATH, SECOND, PAUSE, (5.5, 7.5, "speech")]
    expect(two.page.locator("#saved-over")).to_be_hidden()


def test_an_edit_waits_while_its_file_is_broken(visit, out):
    tab, sound = visit(out), (out / "a.TextGrid").read_text()
    (out / "a.TextGrid").write_text(broken := sound.replace('text = "breath"', 'text = "<b>eh"'))
    tab.press("n b")
    tab.shows("unknown label '<b>eh'")
    tab.shows("1 edit not saved yet")
    assert (out / "a.TextGrid").read_text() == broken
    (out / "a.TextGrid").write_text(sound)
    tab.saved()
    assert PAUSE in labels(out)


def test_a_closed_tab_and_a_killed_server(visit, out):
    with ExitStack() as stack:

        def start():
            command = [sys.executable, "-m", "breathbench", "review", out, "--no-browser"]
            process = stack.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE))
            stack.callback(process.kill)
            return process, visit(process.stdout.readline().decode().strip())

        process, old = start()
        closed = visit(old.page.url.partition("#")[0])
        process.kill()
        process.wait()
        closed.press("n b")
        closed.page.close()
        old.press("ArrowRight d")
        old.shows("2 edits not saved yet")
        old.shows("The server has stopped")
        assert labels(out) == START

        process, new = start()
        new.saved()
        assert labels(out) == [BREATH, SECOND, PAUSE, THIRD]
        expect(old.page).to_have_url(new.page.url)
        new.page.get_by_role("button", name="Finish").click()
        new.shows("Everything is saved", "dialog")
        assert process.wait(60) == 0


def test_edits_are_saved_by_a_tab_that_closes_at_once(visit, out):
    tab = visit(out)
    tab.press("n b x d")
    tab.page.close()
    deadline, expected = time.monotonic() + 30, sorted([*START, (4.5, 4.995, "breath")])
    while labels(out) != expected and time.monotonic() < deadline:
        time.sleep(0.05)
    assert labels(out) == expected


def test_a_consensus(visit, make_study, tmp_path):
    study, out = make_study(["a"]), tmp_path / "out"
    theirs = [(0.5, 1.6, "speech"), (2.2, 2.7, "cough"), (3.3, 4.9, "speech"), (5.55, 7, "speech")]
    (tmp_path / "Bob").mkdir()
    bb.write_labels(tmp_path / "Bob" / "a.csv", theirs)
    bb.review(study, out, consensus_of=[study, tmp_path / "Bob"], serve=False)
    tab = visit(out)
    tab.shows("4 disagreements")
    tab.press("m")
    tab.shows("needs a decision on each")
    tab.press("2 2 1 2 m")
    tab.saved()
    assert bb.load_dataset(out).references["a"] == (*theirs[:2], (3, 4.9, "speech"), THIRD)


def test_siding_with_one_rater_throughout_gives_that_raters_events(visit, tmp_path):
    generator, sides = np.random.default_rng(0), {}
    edges = np.cumsum(generator.uniform(0.45, 0.9, 41))
    kinds = np.resize(["speech", "breath"], 40)
    for rater in "Ann", "Bob":
        times = (
            edges + generator.choice([0.01, 0.05, 0.2], 41) * generator.uniform(-1, 1, 41)
        ).round(3)
        gaps = generator.choice([0, 0.03, 0.06], 40)
        marked = np.where(generator.random(40) < 0.15, "cough", kinds)
        rows = zip(times[:-1] + gaps, times[1:], marked.tolist(), strict=True)
        sides[rater] = [row for row in rows if generator.random() < 0.9]
        (tmp_path / rater).mkdir()
        soundfile.write(tmp_path / rater / "a.wav", np.zeros(40 * 16_000), 16_000)
        bb.write_labels(tmp_path / rater / "a.csv", sides[rater])
    out = tmp_path / "out"
    bb.review(tmp_path / "Ann", out, consensus_of=[tmp_path / r for r in sides], serve=False)
    tab = visit(out)
    tab.press("n" + " 2" * 30)
    tab.shows("No disagreements are left")
    tab.saved()
    assert disagreements({"a": sides["Ann"]}, {"a": sides["Bob"]})
    assert disagreements({"a": labels(out)}, {"a": sides["Bob"]}) == []


def test_amplifying_raises_a_breath_and_never_clips_speech(visit, tmp_path):
    (study := tmp_path / "study").mkdir()
    tone = np.sin(np.arange(64_000) / 4) * np.repeat([0.001, 0.5], 32_000)
    soundfile.write(study / "a.wav", tone, 16_000, "FLOAT")
    bb.write_labels(study / "a.csv", [(0.6, 1.2, "breath"), (2.6, 3.2, "speech")])
    bb.review(study, tmp_path / "out", serve=False)
    tab = visit(tmp_path / "out")

    def loudest(keys):
        tab.press(keys)
        return tab.page.evaluate(
            """async () => {
                const { isPlaying } = await import("./player.js");
                const pause = () => new Promise((wake) => setTimeout(wake, 100));
                const samples = new Float32Array(meter.fftSize);
                let peak = 0;
                for (let turns = 0; isPlaying() && turns < 300; turns++) {
                    await pause();
                    meter.getFloatTimeDomainData(samples);
                    peak = Math.max(peak, ...samples);
                }
                return peak;
            }"""
        )

    quiet = loudest("ArrowRight")
    assert loudest("ArrowUp " * 5 + "o") == pytest.approx(quiet * 10 ** (30 / 20), rel=0.05)
    assert 0.2 < loudest("ArrowRight") < 1


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such file names")
def test_names_stay_text(visit, make_study, tmp_path):
    odd = '"><img src=x onerror="document.title=1">&amp; %2e#?\u00e9'
    out = tmp_path / f"out{odd}"
    bb.review(make_study([odd, "__proto__"]), out, rater=odd, mark_reviewed=odd)
    tab = visit(out)
    tab.page.get_by_role("link", name=odd).click()
    expect(tab.page.locator("#name")).to_have_text(odd)
    tab.shows(f"reviewed by {odd}")
    tab.ready()
    tab.press("n b")
    tab.saved()
    assert PAUSE in labels(out, odd)
    assert tab.page.locator("img").count() == 0


def test_a_long_recording_is_fetched_in_part_and_played_from_the_exact_sample(visit, tmp_path):
    (study := tmp_path / "study").mkdir()
    samples = np.random.default_rng(0).integers(-3000, 3000, 600 * 16_000, np.int16)
    soundfile.write(study / "a.wav", samples, 16_000)
    bb.write_labels(study / "a.csv", [(499.9, 500.3, "breath")])
    bb.review(study, tmp_path / "out", serve=False)
    tab = visit(tmp_path / "out")
    tab.press("ArrowRight")
    tab.ready()
    tab.page.wait_for_function("() => played.length === 2")
    # With half a second on each side, and seamless across two chunks.
    (began, *before), (went_on, *after) = tab.page.evaluate("played")
    assert before == [9600, samples[7_990_400] / 32768]
    assert (went_on - began, after) == (9600, [12_800, samples[8_000_000] / 32768])
    assert sum("/tile/" in url for url in visit.asked) < 30
    assert sum("/samples/" in url for url in visit.asked) == 2
