import lightning
import numpy as np
import onnxruntime
import pytest
import torch
from pyannote.audio.models.segmentation import PyanNet
from pyannote.audio.pipelines import VoiceActivityDetection

import breathbench
from breathbench_plugins.pyannote import Pyannote, fast, hub, stock

NO_MINIMUM = {"min_duration_on": 0.0, "min_duration_off": 0.0}


@pytest.fixture(scope="module")
def model():
    return stock.model_from_export(hub.export_file()).eval()


def stock_segments(model, samples, settings=NO_MINIMUM):
    pipeline = VoiceActivityDetection(model).instantiate(settings)
    regions = pipeline({"waveform": torch.from_numpy(samples)[None], "sample_rate": 16_000})
    speech = [(region.start, region.end) for region in regions.itersegments()]
    return breathbench.gaps_as_breaths(speech, duration=len(samples) / 16_000)


def test_both_networks_compute_what_the_export_does(model, demo_speech):
    samples = demo_speech[: 12 * 16_000] + 0.01  # a DC offset tests the shared first layer
    windows = np.stack([samples[start:][:160_000] for start in (0, 16_000, 32_000)])[:, None]
    (export,) = onnxruntime.InferenceSession(hub.export_file()).run(None, {"input_values": windows})
    with torch.inference_mode():
        np.testing.assert_allclose(model(torch.from_numpy(windows)), export, atol=1e-3)
    np.testing.assert_allclose(
        fast.FastPipeline(hub.export_file()).scores(samples), export, atol=1e-3
    )


def test_it_gives_the_stock_pipeline_s_segments(loaded, model, speech, monkeypatch):
    monkeypatch.setattr(fast, "PIECE", 7)  # so that pieces have to be joined
    samples = speech[:600_001]
    expected = stock_segments(model, samples)
    assert len(expected) > 3
    assert loaded("pyannote").segment(samples) == expected


@pytest.mark.parametrize("length", [40_000, 159_999, 160_000, 160_001, 176_000, 192_000])
def test_it_ends_as_the_stock_pipeline_does(loaded, model, demo_speech, length, monkeypatch):
    monkeypatch.setattr(fast, "PIECE", 2)
    samples = demo_speech[:length]
    assert loaded("pyannote").segment(samples) == stock_segments(model, samples)


def test_the_torch_path_takes_the_same_settings(loaded, demo_speech):
    spec = "pyannote:onset=0.8,offset=0.7,min_duration_on=1,min_duration_off=0.4"
    in_torch = breathbench.create_segmenter(spec)
    in_torch.load("cpu:0")  # any device but plain `cpu` goes through torch
    segments = in_torch.segment(demo_speech)
    assert segments == loaded(spec).segment(demo_speech)
    assert segments != loaded("pyannote").segment(demo_speech)
    assert in_torch.segment(demo_speech[:0]) == []


def test_a_checkpoint_is_read_by_path(model, demo_speech, tmp_path):
    # The real layers behind untrained sinc filters: it segments, but not as the default does.
    other = PyanNet(lstm={"num_layers": 4})
    other.specifications = model.specifications
    other.build()
    other.load_state_dict(model.state_dict(), strict=False)
    checkpoint = {
        "state_dict": other.state_dict(),
        "hyper_parameters": dict(other.hparams),
        "pytorch-lightning_version": lightning.__version__,
    }
    other.on_save_checkpoint(checkpoint)
    torch.save(checkpoint, tmp_path / "pytorch_model.bin")

    segmenter = breathbench.create_segmenter(f"pyannote:model={tmp_path}")
    segmenter.load()
    samples = demo_speech[:150_000]
    assert segmenter.weights() == [tmp_path / "pytorch_model.bin"]
    assert segmenter.segment(samples) == stock_segments(other, samples)
    assert segmenter.segment(samples) not in ([], stock_segments(model, samples))


def test_a_file_that_is_no_checkpoint_is_refused(tmp_path):
    (tmp_path / "notes.bin").write_text("not a model")
    with pytest.raises(breathbench.InputError, match=r"notes\.bin is not a pyannote"):
        Pyannote(model=str(tmp_path / "notes.bin")).load()
