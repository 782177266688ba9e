import os
import re
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import settings

# The tests run side by side, and thread pools that compete for cores spend their time spinning.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")
# Text is wrapped to the terminal, and a test looks for whole phrases.
os.environ["COLUMNS"] = "500"

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")

SHARED = Path(__file__).parents[2] / "shared"

if sys.platform == "win32" and "WINEPREFIX" in os.environ:
    # Wine 8 aborts in this function, and shutil does without it.
    vars(sys.modules["_winapi"]).pop("CopyFile2", None)

LIGHT = not find_spec("torch")
_REFUSED = re.compile(r"(?<!left out: it )needs [\w., -]*torch, which this install lacks")
_IMPORTS_MORE = re.compile(r"^(import|from) (torch|onnx|huggingface_hub|pyannote\.audio)\b", re.M)


def pytest_ignore_collect(collection_path):
    """In the light install, leave out the files that import what it lacks."""
    if LIGHT and collection_path.match("test_*.py"):
        return bool(_IMPORTS_MORE.search(collection_path.read_text("utf-8"))) or None
    return None


def pytest_runtest_setup(item):
    if LIGHT and item.get_closest_marker("full"):
        _skip()


def pytest_runtest_makereport(call):
    """There, a test that breathbench refuses for want of torch is skipped. A bare import fails."""
    if LIGHT and call.excinfo and _REFUSED.search(str(call.excinfo.value)):
        call.excinfo = pytest.CallInfo.from_call(_skip, call.when).excinfo


def _skip():
    pytest.skip("needs the full install")


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory):
    """Tests neither read nor fill the user's cache."""
    os.environ["BREATHBENCH_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture
def empty_cache(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("empty-cache")
    monkeypatch.setenv("BREATHBENCH_CACHE", str(folder))
    return folder


@pytest.fixture(scope="session")
def shared():
    """Third-party reference data, which is kept beside the checkout and never in it."""
    if not (SHARED / "data").is_dir():
        pytest.skip("the reference data is not in ../shared")
    return SHARED


@pytest.fixture
def cli():
    """Run the command line in this process. An error that would be a traceback fails the test."""
    from breathbench.cli import main

    def invoke(*arguments):
        result = CliRunner().invoke(main, [str(a) for a in arguments], catch_exceptions=False)
        if LIGHT and _REFUSED.search(result.stderr):
            _skip()
        return result

    return invoke
