import numpy as np
import pytest

import breathbench


@pytest.mark.full
def test_training_on_the_processor_leaves_a_gpu_alone(tmp_path, monkeypatch):
    """torch counts a GPU whose driver is too old, and fails once it is touched."""
    import torch

    from breathbench_plugins.neural import optimiser

    def too_old(*_):
        raise RuntimeError("The NVIDIA driver on your system is too old")

    # Importing pyannote, as other tests do, sets this. torch would then take the count on trust.
    monkeypatch.delenv("PYTORCH_NVML_BASED_CUDA_CHECK", raising=False)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch.cuda, "get_rng_state", too_old)
    monkeypatch.setattr(optimiser, "LEAST_STEPS", 1)
    samples = np.random.default_rng(0).normal(0, 0.1, 48_000).astype(np.float32)
    labels = [breathbench.Segment(0, 1, "speech"), breathbench.Segment(1, 2, "breath")]
    training = breathbench.Training([breathbench.Example(samples.copy, 3, labels)])
    breathbench.create_segmenter("breathgru:epochs=1,batch=2").fit(training, tmp_path)
    assert any(tmp_path.iterdir())
