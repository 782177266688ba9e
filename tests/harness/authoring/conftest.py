import os
import shutil
import subprocess
import sys

import pytest


@pytest.fixture
def installed(tmp_path):
    """Install a package into a folder of its own. Returns a way to run `python -m` with it."""

    def install(source):
        copy, site = shutil.copytree(source, tmp_path / "copy"), tmp_path / "site"

        def run(*arguments):
            done = subprocess.run(
                [sys.executable, "-m", *map(str, arguments)],
                cwd=tmp_path,
                env=os.environ | {"PYTHONPATH": os.pathsep.join([str(site), *sys.path])},
                capture_output=True,
                text=True,
            )
            assert done.returncode == 0, done.stdout + done.stderr
            return done.stdout

        offline = ["--no-deps", "--no-index", "--no-build-isolation"]
        run("pip", "install", *offline, "--target", site, copy)
        shutil.rmtree(copy)
        return run

    return install
