"""WAV copies beside the TextGrids, since Praat cannot open what phones record."""

import soundfile

from breathbench.audio.reading import stream_audio
from breathbench.core.messages import note, progress
from breathbench.files.transaction import staging_folder
from breathbench.reviews.folder import ReviewFolder


def write_copies(folder: ReviewFolder) -> None:
    """Mono, at each recording's own rate. A WAV that is there already stays."""
    for name, recording in progress(folder.recordings.items(), "Copying", len(folder.recordings)):
        if not (path := folder.label_file(name).with_suffix(".wav")).exists():
            rate = recording.sample_rate
            with staging_folder(folder.path) as staging:
                with soundfile.SoundFile(staging / "copy.wav", "w", rate, 1, "PCM_24") as file:
                    for block in stream_audio(recording.audio, rate, channel=recording.channel):
                        file.write(block)
                (staging / "copy.wav").replace(path)
    note(
        f"{folder.path} has a WAV beside each TextGrid. They are people's voices: delete them "
        "before you share the folder. Save each TextGrid over itself, and then mark it with "
        "--mark-reviewed NAME."
    )
