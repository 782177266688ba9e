"""What a researcher would write without breathbench. Run as `peers.py FUNCTION ARGUMENT...`."""

import os
import sys
import time
from pathlib import Path

from events import best_time, event_pairs

os.environ["PYANNOTE_METRICS_ENABLED"] = "0"
CLASSES = ("breath", "speech")


def read(file):
    import soundfile

    return soundfile.read(file, dtype="float32")[0]


def stock_silero():
    import silero_vad
    import torch

    model = silero_vad.load_silero_vad()
    return lambda samples: silero_vad.get_speech_timestamps(torch.from_numpy(samples), model)


def stock_pyannote():
    import torch
    from pyannote.audio.core.task import Problem, Resolution, Specifications
    from pyannote.audio.models.segmentation import PyanNet
    from pyannote.audio.pipelines import VoiceActivityDetection

    model = PyanNet(lstm={"num_layers": 4})  # weights do not change the timing
    model.specifications = Specifications(
        Problem.MONO_LABEL_CLASSIFICATION,
        Resolution.FRAME,
        duration=10,
        classes=["a", "b", "c"],
        powerset_max_classes=2,
        permutation_invariant=True,
    )
    model.build()
    pipeline = VoiceActivityDetection(model)
    pipeline.instantiate({"min_duration_on": 0, "min_duration_off": 0})
    return lambda x: pipeline({"waveform": torch.from_numpy(x)[None], "sample_rate": 16_000})


def plain_bigru():
    """librosa's features and the published network over one sequence, with no decoder."""
    import librosa
    import numpy as np
    import torch
    from torch import nn

    gru = nn.GRU(59, 96, 2, batch_first=True, bidirectional=True).eval()
    head = nn.Sequential(nn.LayerNorm(192), nn.Linear(192, 96), nn.ReLU(), nn.Linear(96, 2))

    @torch.inference_mode()
    def posteriors(samples):
        power = librosa.feature.melspectrogram(
            y=samples, sr=16_000, n_fft=400, hop_length=160, n_mels=40, fmin=50, fmax=8000
        )
        mel = librosa.power_to_db(power)
        mfcc = librosa.feature.mfcc(S=mel, n_mfcc=13)
        deltas = [librosa.feature.delta(mfcc, order=order) for order in (1, 2)]
        features = np.vstack([mfcc, *deltas, mel[:20]]).T
        features = (features - features.mean(axis=0)) / (features.std(axis=0) + 1e-8)
        return head(gru(torch.from_numpy(features)[None])[0]).softmax(-1)

    return posteriors


def silero(file):
    return stock_silero()(read(file))


def bigru(file):
    plain_bigru()(read(file))


def per_core(name, file):
    segment, samples = {"silero": stock_silero, "pyannote": stock_pyannote}[name](), read(file)
    segment(samples[:160_000])
    return best_time(lambda: segment(samples), repeat=1)


def loop(folder):
    """Seconds for the start and the first file, and for the rest scaled up from a fifth of them."""
    began, ends = time.perf_counter(), []
    import torch

    first, *rest = sorted(Path(folder).glob("*.flac"))
    threads = torch.get_num_threads()
    segmenters = [stock_silero(), stock_pyannote(), plain_bigru()]
    for file in [first, *rest[::5]]:
        samples = read(file)
        # Silero leaves torch with one thread. The others get all of them back.
        for segment, count in zip(segmenters, (1, threads, threads), strict=True):
            torch.set_num_threads(count)
            segment(samples)
        ends.append(time.perf_counter())
    return ends[0] - began + (ends[-1] - ends[0]) * len(rest) / len(rest[::5])


def mir_eval_f1(recordings, events, seed):
    """Event F1 alone by mir_eval's quickest route, from arrays that are already made."""
    import mir_eval
    import numpy as np

    arrays = [
        [np.array([s[:2] for s in side[name] if s[2] == label]) for side in sides]
        for sides in [event_pairs(recordings, events, int(seed))]
        for name in sides[0]
        for label in CLASSES
    ]

    def distance(reference, prediction):
        (a, b), (c, d) = reference.T[:, :, None], prediction.T[:, None, :]
        return 1 - (np.minimum(b, d) - np.maximum(a, c)) / (np.maximum(b, d) - np.minimum(a, c))

    def f1():
        pairs = sum(len(mir_eval.util.match_events(*sides, 0.5, distance)) for sides in arrays)
        return 2 * pairs / sum(len(side) for sides in arrays for side in sides)

    return best_time(f1)


def score_files(references, predictions):
    import sed_eval
    from pyannote.core import Annotation, Segment, Timeline
    from pyannote.metrics.detection import DetectionPrecisionRecallFMeasure

    def annotation(events, label):
        made = Annotation()
        for event in events:
            if event.event_label == label:
                made[Segment(event.onset, event.offset)] = label
        return made

    by_event = sed_eval.sound_event.EventBasedMetrics(list(CLASSES), t_collar=0.1)
    by_time = {label: DetectionPrecisionRecallFMeasure() for label in CLASSES}
    for file in sorted(Path(references).iterdir()):
        sides = [sed_eval.io.load_event_list(str(f)) for f in (file, Path(predictions, file.name))]
        by_event.evaluate(*sides)
        for label, metric in by_time.items():
            metric(*(annotation(side, label) for side in sides), uem=Timeline([Segment(0, 1e6)]))
    return by_event.results(), [metric.compute_metrics() for metric in by_time.values()]


if __name__ == "__main__":
    print(globals()[sys.argv[1]](*sys.argv[2:]))
