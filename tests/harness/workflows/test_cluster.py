"""A real Dask scheduler and two workers on loopback."""

import json
import os
import re
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
from distributed import Client

import breathbench

GUIDE = Path(__file__).parents[3] / "docs" / "running.md"


@pytest.fixture
def cluster(tmp_path, plugin):
    def dask(kind, *more):
        """The documented command, on free ports and with a process for each worker."""
        line = re.search(rf"^dask {kind} .*(?= &)", GUIDE.read_text("utf-8"), re.MULTILINE)[0]
        words = re.sub(r"tcp://\S+|--nworkers 2", "", line.replace(":8787", ":0")).split()
        file = ["--scheduler-file", tmp_path / "scheduler.json"]
        command = [sys.executable, "-m", *words, *file, *more]
        return subprocess.Popen(command, stderr=subprocess.DEVNULL, cwd="/")

    processes = [dask("scheduler", "--port", "0"), dask("worker"), dask("worker", "--no-nanny")]
    try:
        with Client(scheduler_file=str(tmp_path / "scheduler.json"), timeout=90) as client:
            client.wait_for_workers(2, timeout=90)
        family = [
            m for p in processes for m in (psutil.Process(p.pid), *psutil.Process(p.pid).children())
        ]
        sockets = [socket for member in family for socket in member.net_connections()]
        assert {s.laddr.ip for s in sockets if s.status == psutil.CONN_LISTEN} == {"127.0.0.1"}
        yield json.loads((tmp_path / "scheduler.json").read_text())["address"], processes[1:]
    finally:
        for process in reversed(processes):
            process.terminate()
            process.wait()


def test_a_cluster_scores_the_same_even_when_a_worker_is_killed(cluster, corpus, plugin, calls):
    address, (_, victim) = cluster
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
    tuning = {"tune": True, "folds": 2, "budget": 5, "label": "speech", "cache": False}
    remote = breathbench.benchmark(corpus, "stft", scheduler=address, **tuning)
    local = breathbench.benchmark(corpus, "stft", jobs=1, **tuning)
    assert (remote.segmenters, remote.predictions) == (local.segmenters, local.predictions)
    assert not remote.failed


def test_a_killed_run_leaves_no_worker_and_a_run_says_when_it_has_none(
    cluster, corpus, plugin, calls
):
    address, dask_workers = cluster
    file = plugin("p", "def segment(self, samples): log(str(os.getpid())); sum(range(10**12))")
    command = [sys.executable, "-m", "breathbench", "run", corpus, "--plugin", file, "-s", "p"]
    command += ["--scheduler", address]

    def busy_workers():
        while not (processes := calls()):
            time.sleep(0.05)
        return [psutil.Process(int(pid)) for pid in processes]

    with subprocess.Popen(command) as run:
        workers = busy_workers()
        run.kill()
    assert not psutil.wait_procs(workers, timeout=30)[1]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as run:
        try:
            for worker in dask_workers:
                worker.terminate()
            assert "has no workers" in run.stderr.readline()
        finally:
            run.terminate()


def test_a_bad_address_is_bad_input(cli, corpus, empty_cache):
    result = cli("run", corpus, "-s", "stft", "--scheduler", "carrier-pigeon://127.0.0.1")
    assert result.exit_code == 2
    assert "No Dask scheduler" in result.stderr
