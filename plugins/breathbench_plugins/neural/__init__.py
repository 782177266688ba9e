"""What the two BreathGRU networks share: spectrogram, training loop, model folder and decoder."""
