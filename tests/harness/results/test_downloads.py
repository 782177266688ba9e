"""A result names its corpus, but only the user may ask for it to be downloaded."""

import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import breathbench
from breathbench.results.result import Location

# Its download is a file that appears, so nothing here can reach a network.
CORPUS = """
from pathlib import Path
import breathbench

HERE = Path(__file__).parent

def prepare(source):
    (HERE / "downloaded").touch()
    return HERE / "data"

@breathbench.hookimpl
def breathbench_datasets():
    return [breathbench.Corpus("toy-corpus", "", prepare, ready=(HERE / "downloaded").exists)]
"""


def test_only_a_corpus_that_the_user_names_is_downloaded(study, tmp_path):
    result = study()
    corpus = Location(registered="toy-corpus")
    breathbench.save_result(
        replace(result, dataset=replace(result.dataset, location=corpus)), "result"
    )
    setup = replace(result.setup, unlabelled=corpus)
    breathbench.save_result(replace(result, setup=setup), "learnt")
    Path("toy_corpus.py").write_text(CORPUS)
    (package := Path("toy_corpus-1.dist-info")).mkdir()
    (package / "METADATA").write_text("Name: toy-corpus\nVersion: 1\n")
    (package / "entry_points.txt").write_text("[breathbench]\ntoy = toy_corpus\n")
    path = os.pathsep.join([str(tmp_path), os.environ.get("PYTHONPATH", "")])

    def run(command):
        arguments = [sys.executable, "-m", "breathbench", *command.split()]
        environment = os.environ | {"PYTHONPATH": path}
        return subprocess.run(arguments, env=environment, capture_output=True, text=True)

    for command in (
        "leaderboard result --spectrograms 1 --format html",
        "leaderboard result --by site",
        "inspect result take0",
        "check result",
    ):
        done = run(command)
        assert (done.returncode, "--dataset toy-corpus" in done.stderr) == (2, True), done.stderr
    assert "--unlabelled toy-corpus" in run("check learnt").stderr
    assert not Path("downloaded").exists()
    assert run("check result --dataset toy-corpus").returncode == 0
    assert run("check result").returncode == 0
