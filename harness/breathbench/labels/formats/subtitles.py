"""SubRip and WebVTT, as Audacity and speech recognisers export them."""

import html
import re
from itertools import groupby

from breathbench.labels.annotation import Annotation, LabelFile, ParseError, Row
from breathbench.labels.times import parse_time

OPENING = re.compile(r"\s*(WEBVTT|\d+\n[\d:,.]+ *-->)")
# Voices, styles and word timings. Other text in angle brackets, such as <breath>, is a label.
_MARKUP = re.compile(r"</?(?:[biuvc]|font|lang|ruby|rt)(?:[ .][^<>]*)?>|<[\d:.]+>")


def parse_subtitles(file: LabelFile) -> Annotation:
    """Blank lines separate the cues. Each is an optional name, its times, and its text."""
    rows = []
    lines = enumerate(map(str.strip, file.text.split("\n")), 1)
    for filled, block in groupby(lines, lambda line: bool(line[1])):
        numbers, texts = zip(*block, strict=True)
        timed = [at for at, text in enumerate(texts) if "-->" in text]
        if not filled or (not timed and re.match("WEBVTT|NOTE|STYLE|REGION", texts[0])):
            continue
        if len(timed) != 1 or timed[0] > 1:
            raise ParseError(
                "a cue needs one line of times, such as 00:00:01,500 --> 00:00:02,000, then its "
                "text and a blank line",
                numbers[0],
            )
        line, (start, _, rest) = numbers[timed[0]], texts[timed[0]].partition("-->")
        end = rest.strip().partition(" ")[0]
        label = html.unescape(_MARKUP.sub("", " ".join(texts[timed[0] + 1 :]))).strip()
        rows.append(Row(parse_time(start, line), parse_time(end, line), label, line))
    return Annotation(rows)
