"""Labelled sounds to train on: excerpts as recorded, and spliced readings and conversations."""

from collections.abc import Sequence

import numpy as np
from scipy.ndimage import uniform_filter1d

from breathbench import Samples
from breathbench_plugins.breathgru_plus.augmentation.events import draw_breath, draw_event
from breathbench_plugins.breathgru_plus.augmentation.noises import bumps, in_room
from breathbench_plugins.breathgru_plus.augmentation.signals import (
    FREQUENCIES,
    OCTAVES,
    Random,
    amplitude,
    at_level,
    faded,
    filtered,
    looped,
    rms,
)
from breathbench_plugins.breathgru_plus.augmentation.sources import Scene, Source
from breathbench_plugins.neural.corpus import Pool
from breathbench_plugins.neural.spectrum import STEP
from breathbench_plugins.neural.targets import ANY, BACKGROUND, BREATH, COUGH, SPEECH, Targets, runs

# Lengths are in frames, and levels in dB. A pause that is shorter than this is part of the speech.
_PAUSE, _PAUSE_IN_TURN = 25, 100


class Scenes:
    """Each scene has about unit level."""

    def __init__(self, sources: Sequence[Source], rooms: Sequence[Samples] = ()) -> None:
        self._rooms, self._all = rooms, Pool(sources)
        self._speech = Pool([s for s in sources if s.phrases] or sources)
        wordless = [s for s in sources if not s.phrases and (s.targets & BACKGROUND == 0).any()]
        self._wordless = Pool(wordless or sources)
        self._breaths = [clip for source in sources for clip in source.events(BREATH)]
        self._coughs = [clip for source in sources for clip in source.events(COUGH)]
        self._silences = [c for s in sources if s.phrases for c in s.backgrounds(20)]

    def recorded(self, random: Random, frames: int) -> Scene:
        return _excerpt(random, *self._all.draw(random, frames), frames)

    def altered(self, random: Random, frames: int, conversation: bool = False) -> Scene:
        speed = random.log_uniform(0.82, 1.25) if random.chance(0.6) else 1
        needed, kind = int(frames * speed) + 2, random.random()
        pool = self._wordless if kind < 0.27 and not conversation else self._speech
        source, start = pool.draw(random, needed)
        if conversation and source.phrases:
            scene = self._conversation(random, source, needed)
        elif kind < 0.64 or not source.phrases:
            scene = _excerpt(random, source, start, needed)
            if source.phrases and random.chance(0.3):
                scene = _out_of_breath(random, scene)
        elif kind < 0.7:
            scene = self._breathing(random, needed)
        else:
            scene = self._reading(random, source, needed)
        sound, targets = Scene.joined([scene if speed == 1 else scene.at_speed(speed)], frames)
        if random.chance(0.3):
            sound = in_room(random, sound, self._rooms, random.uniform(-6, 20))
        return Scene(sound, _bridged(targets, _PAUSE))

    def _reading(self, random: Random, source: Source, frames: int) -> Scene:
        """Pauses are cut alike with a breath and without, so a splice gives nothing away."""
        floor = rms(source.room_tone[10:].astype(np.float32)) / source.level
        usual = max(random.gain(-40, 0), floor * random.uniform(1, 3))
        parts: list[Scene] = []
        speaking, uneven = random.chance(0.7), self._silences and random.chance(0.35)
        while sum(len(part.targets) for part in parts) < frames:
            if speaking:
                other = self._speech.draw(random, 1)[0] if random.chance(0.1) else source
                for _ in range(2 if random.chance(0.3) else 1):
                    parts.append(_phrase(random, other, int(random.integers(30, 300))))
            elif uneven:  # as an editor or a noise suppressor leaves it
                for part in self._pause(random, usual):
                    parts.append(part if part.sound.any() else self._silence(random, part, floor))
            else:
                sound, targets = Scene.joined(self._pause(random, usual))
                tone = random.noise(len(sound), source.room_tone / source.level)
                parts.append(Scene(sound + tone, targets))
            speaking = not speaking
        return Scene.joined(parts, frames)

    def _pause(self, random: Random, usual: float) -> list[Scene]:
        def breath(longest: int) -> Scene:
            scene = draw_breath(random, self._breaths, round(random.log_uniform(18, longest)))
            return scene.times(usual * amplitude(random.normal(0, 4)))

        kind, events = random.random(), []
        if kind < 0.27:
            return [_gap(random, 5, 130)]
        if kind < 0.47 and self._coughs:
            before = breath(60)
            if random.chance(0.3):
                events.append(before)
            level = random.gain(-12, 14)
            for _ in range(2 if random.chance(0.25) else 1):
                events.append(draw_event(random, random.pick(self._coughs)).times(level))
            after = breath(60)
            if random.chance(0.2):
                events.append(after)
        else:
            events = [breath(150) for _ in range(2 if random.chance(0.1) else 1)]
        pause = [_gap(random, 2.5, 35)]
        for number, event in enumerate(events, 1):
            pause += [event, _gap(random, 2 if number == len(events) else 6, 30)]
        return pause

    def _silence(self, random: Random, gap: Scene, floor: float) -> Scene:
        source, start, stop = random.pick(self._silences)
        sound = looped(source.cut(start, min(start + len(gap.targets), stop)).sound, len(gap.sound))
        return Scene(faded(at_level(sound, floor * random.gain(-20, 5)), STEP // 2), gap.targets)

    def _breathing(self, random: Random, frames: int) -> Scene:
        """Breaths alone, or between bouts of coughs that are far louder."""
        longest_gap, parts = random.log_uniform(15, 300), list[Scene]()
        level, coughing = random.gain(10, 45), random.chance(0.5)
        while sum(len(part.targets) for part in parts) < frames:
            breath = draw_breath(random, self._breaths, round(random.log_uniform(25, 200)))
            parts += [_gap(random, 6, longest_gap), breath.times(amplitude(random.normal(0, 5)))]
            for _ in range(random.integers(1, 4) if coughing and self._coughs else 0):
                cough = draw_event(random, random.pick(self._coughs))
                parts += [_gap(random, 5, 40), cough.times(level)]
        sound, targets = Scene.joined(parts, frames)
        tone = at_level(random.noise(len(sound), random.colouring(5)), 1)
        return Scene(sound + tone * random.gain(-50, -18), targets)

    def _conversation(self, random: Random, source: Source, frames: int) -> Scene:
        """Turns of any length and level, which may overlap. A turn includes its short pauses."""
        slope = random.colouring(3) * amplitude(OCTAVES * random.uniform(-10, -5))
        level = random.gain(-32, -6)
        sound = at_level(random.noise(frames * STEP, slope), level)
        targets, hiss = np.full(frames, BACKGROUND, np.uint8), rms(np.diff(sound))
        if random.chance(0.85):
            sound += bumps(random, len(sound)) * random.gain(-20, 5)
        wait, longest = (400, 100) if random.chance(0.3) else (90, 900)  # a lull, or a debate
        late = int(random.integers(frames))
        at = late if random.chance(wait / 400) else 0
        while at < frames - 10 and source.phrases:
            length = round(random.log_uniform(25, longest))
            voice, said = Scene.joined([_turn(random, source, length)], frames - at)
            response = random.colouring(3) * random.gain(-14, 4)
            if random.chance(0.2):  # a murmur, or a voice that is turned away
                response /= 1 + (FREQUENCIES / random.log_uniform(400, 2500)) ** 2
            voice = filtered(faded(voice, 2 * STEP), response)
            labels, stop = _bridged(said.copy(), _PAUSE_IN_TURN, over_events=True), at + len(said)
            for a, b in runs(said == BREATH):  # one that stands out is still a breath
                if rms(np.diff(voice[a * STEP : b * STEP])) > 4 * hiss:
                    labels[a:b] = BREATH
            sound[at * STEP : stop * STEP] += voice
            targets[at:stop] = np.where(targets[at:stop] == SPEECH, SPEECH, labels)
            gap = -random.exponential(80) if random.chance(0.35) else random.exponential(wait)
            at, source = max(stop + round(gap), at + 10), self._speech.draw(random, 1)[0]
        return Scene(sound, _bridged(targets, _PAUSE_IN_TURN * 2 // 3))


def _turn(random: Random, source: Source, frames: int) -> Scene:
    """Fluent speech, or scraps of it with hesitations between."""
    if random.chance(0.4):
        start = random.pick(source.phrases)[0]
        return source.cut(start, start + frames).times(1 / source.level)
    parts = [_phrase(random, source, min(frames, 200))]
    while sum(len(part.targets) for part in parts) < frames:
        scrap = _phrase(random, source, round(random.log_uniform(25, 250)))
        parts += [_gap(random, 15, _PAUSE_IN_TURN), scrap.times(amplitude(random.normal(0, 3)))]
    sound, targets = Scene.joined(parts)
    tone = random.noise(len(sound), source.room_tone / source.level)
    return Scene(sound + tone * np.repeat(targets == BACKGROUND, STEP), targets)


def _excerpt(random: Random, source: Source, start: int, frames: int) -> Scene:
    """A short recording is filled up with its room tone, before and after."""
    scene = source.cut(start, start + frames)
    if missing := frames - len(scene.targets):
        tone = random.noise(missing * STEP, source.room_tone)
        parts = np.split(tone, [STEP * int(random.integers(missing + 1))])
        before, after = (Scene.labelled(part, BACKGROUND) for part in parts)
        scene = Scene.joined([before, scene, after])
    return scene.times(1 / source.level)


def _out_of_breath(random: Random, scene: Scene) -> Scene:
    """Its breaths are made louder where they are, so that no splice marks them."""
    share = uniform_filter1d((scene.targets == BREATH).astype(np.float32), 5)
    loudest = np.abs(scene.sound.reshape(-1, STEP)[share > 0]).max(initial=1e-6)
    gain = min(random.gain(4, 28), max(6 / loudest, 1))
    gains = uniform_filter1d(np.repeat(np.float32(gain) ** share, STEP), STEP)
    return Scene(scene.sound * gains, scene.targets)


def _phrase(random: Random, source: Source, length: int) -> Scene:
    """Up to so many frames of speech, which may be cut in the middle of a word."""
    start, stop = random.pick(source.phrases)
    spare = max(stop - start - length, 0)
    start += random.pick([0, spare, int(random.integers(spare + 1))])
    before, after = random.integers(3, size=2)
    sound, targets = source.cut(max(start - before, 0), min(start + length, stop) + after)
    fade = int(random.log_uniform(0.3, 3) * STEP)
    targets[targets != SPEECH] = BACKGROUND
    return Scene(faded(sound, fade), targets).times(1 / source.level)


def _gap(random: Random, shortest: float, longest: float) -> Scene:
    frames = round(random.log_uniform(shortest, longest))
    return Scene.labelled(np.zeros(frames * STEP, np.float32), BACKGROUND)


def _bridged(targets: Targets, shortest: int, over_events: bool = False) -> Targets:
    """With short pauses as speech, even those that hold a breath or cough if `over_events`."""
    for start, stop in runs(targets != SPEECH):
        inner = start > 0 and stop < len(targets) and stop - start < shortest
        if inner and (over_events or set(targets[start:stop].tolist()) <= {BACKGROUND, ANY}):
            targets[start:stop] = SPEECH
    return targets
