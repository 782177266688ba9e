"""A real Dask scheduler and two workers on loopback."""

import json
import os
import subprocess
import sys

import pytest
from distributed import Client

import breathbench


@pytest.fixture
def cluster(tmp_path, plugin):
    def dask(*arguments):
        file = ["--scheduler-file", str(tmp_path / "scheduler.json"), "--host", "127.0.0.1"]
        command = [sys.executable, "-m", "dask", *arguments, *file, "--no-dashboard"]
        command += ["--dashboard-address", "127.0.0.1:0"]
        return subprocess.Popen(command, stderr=subprocess.DEVNULL, cwd="/")

    processes = [dask("scheduler", "--port", "0")]
    processes += [dask("worker", "--nthreads", "1", *flags) for flags in ([], ["--no-nanny"])]
    try:
        with Client(scheduler_file=str(tmp_path / "scheduler.json"), timeout=90) as client:
            client.wait_for_workers(2, timeout=90)
        yield json.loads((tmp_path / "scheduler.json").read_text())["address"], processes[-1]
    finally:
        for process in reversed(processes):
            process.terminate()
            process.wait()


def test_a_cluster_scores_the_same_even_when_a_worker_is_killed(cluster, corpus, plugin, calls):
    address, victim = cluster
    body = f"""
    def segment(self, samples):
        log(str(os.getppid()))
        if os.getppid() == {victim.pid}:
            os.kill(os.getppid(), 9)
            time.sleep(60)
        return [(1.2, 1.5 + float(abs(samples[0])), "breath")]
    """
    arguments, options = (corpus, ["p", "stft"]), {"plugins": [plugin("p", body)], "cache": False}
    remote = breathbench.run(*arguments, scheduler=address, **options)
    assert victim.poll() == -9
    assert str(os.getpid()) not in calls()
    assert not remote["failures"].any()
    assert remote.equals(breathbench.run(*arguments, jobs=1, **options))


def test_a_bad_address_is_bad_input(cli, corpus, empty_cache):
    result = cli("run", corpus, "-s", "stft", "--scheduler", "carrier-pigeon://127.0.0.1")
    assert result.exit_code == 2
    assert "No Dask scheduler" in result.stderr
