"""Times the review page in Chromium, on a minute and on an hour of m4a made from the demo.

CPU time is of the server and all the browser's processes, which draw without a GPU here.
"""

import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import av
import numpy as np
import psutil
from playwright.sync_api import sync_playwright

import breathbench as bb

RATE, FRAMES = 44_100, 180
FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-gpu"]
READY = "#timeline[aria-busy=false]"
# A screen a second. Returns the number of frames in which some of the sound was missing.
SCROLL = """async (frames) => {
    const { show, state } = await import("./state.js");
    let missing = 0;
    while (frames--) {
        show(state.start + state.span / 60);
        await new Promise(requestAnimationFrame);
        missing += document.getElementById("timeline").ariaBusy === "true";
    }
    return missing;
}"""


def record(folder, minutes):
    """One minute is encoded, and its packets repeat."""
    source = bb.load_dataset("demo").recordings[0]
    samples = np.resize(bb.read_audio(source.audio, RATE), (1, 60 * RATE))
    folder.mkdir()
    with av.open(str(folder / "a.m4a"), "w") as file:
        stream = file.add_stream("aac", RATE, layout="mono")
        frame = av.AudioFrame.from_ndarray(samples, "fltp", "mono")
        frame.rate, frame.pts = RATE, 0
        packets = [bytes(packet) for packet in stream.encode(frame) + stream.encode(None)]
        for number, packet in enumerate(map(av.Packet, packets * minutes)):
            packet.pts = packet.dts = 1024 * number
            packet.stream, packet.time_base, packet.duration = (
                stream,
                stream.codec_context.time_base,
                1024,
            )
            file.mux(packet)
    shifts = np.arange(0, 60 * minutes - source.duration, source.duration)
    rows = [(a + shift, b + shift, label) for shift in shifts for a, b, label in source.reference]
    bb.write_labels(folder / "a.csv", rows)
    for suffix in ".m4a", ".csv":
        shutil.copy(folder / f"a{suffix}", folder / f"b{suffix}")


def clocks():
    children = psutil.Process().children(recursive=True)
    own = [child for child in children if "node" not in child.name().lower()]
    return np.array([time.perf_counter(), sum(sum(child.cpu_times()[:4]) for child in own)])


def report(what, began, count=1):
    wall, cpu = (clocks() - began) * 1000 / count
    print(f"  {what}: {wall:.0f} ms, {cpu:.0f} ms of CPU", flush=True)


def measure(browser, folder, minutes):
    print(f"{minutes} min")
    record(folder, minutes)
    command = [sys.executable, "-m", "breathbench", "review", folder, "--out", folder / "out"]
    page, began = browser.new_page(), clocks()
    with subprocess.Popen([*command, "--no-browser"], stdout=subprocess.PIPE, text=True) as server:
        try:
            url = server.stdout.readline().strip()
            report("the command, up to its address", began)
            began = clocks()
            page.goto(url)
            page.wait_for_selector(READY)
            report("the page in a new browser, up to sound and labels", began)
            began = clocks()
            page.keyboard.press("]")
            page.evaluate("new Promise(requestAnimationFrame)")
            page.wait_for_selector(READY)
            report("the next recording", began)
            began = clocks()
            box = page.locator("#overview").bounding_box()
            page.mouse.click(box["x"] + box["width"] * (0.95 if minutes > 1 else 0.2), box["y"] + 9)
            page.evaluate("new Promise(requestAnimationFrame)")
            page.wait_for_selector(READY, timeout=120_000)
            report("a first jump", began)
            began = clocks()
            missing = page.evaluate(SCROLL, FRAMES)
            report(f"a frame of scrolling ({missing} of {FRAMES} incomplete)", began, FRAMES)
            print(f"  server memory: {psutil.Process(server.pid).memory_info().rss >> 20} MB")
        finally:
            page.close()
            server.terminate()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)
        for length in map(int, sys.argv[1:] or (1, 60)):
            measure(chromium, Path(scratch, str(length)), length)
