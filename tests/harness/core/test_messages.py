"""Suggested commands work as they stand in sh, cmd.exe and PowerShell."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from breathbench.core.messages import argument

ROOT = Path(__file__).parents[3]
WORDS = [
    *("plain", "b=breath", "*=speech", "{speaker}_*", "[noise]=speech", "it's", "two words"),
    *("-,recording,start", "a:x=1,y=2", "torch>=2.11", "a&b|c", "(in)", "a;b", "#1", "@x", "~"),
    *("a^b", "50%", "wdech głośny", r"C:\My data\take.py", r"sub\take.py"),
]
# These are spelt for the system's own shell.
AWKWARD = ['say "ah"', "$5", "a`b", "hm!", "folder\\", r"\\server\share"]
ECHO = "import json, sys; print(json.dumps(sys.argv[1:]))"


def test_the_systems_shell_gets_each_word_back():
    words = [sys.executable, "-c", ECHO, *WORDS, *AWKWARD]
    printed = subprocess.check_output(" ".join(map(argument, words)), shell=True)
    assert json.loads(printed) == WORDS + AWKWARD


@pytest.mark.skipif(not shutil.which("pwsh"), reason="PowerShell is not installed")
def test_powershell_gets_each_word_back():
    command = " ".join(["&", *map(argument, [sys.executable, "-c", ECHO, *WORDS])])
    assert json.loads(subprocess.check_output(["pwsh", "-NoProfile", "-c", command])) == WORDS


def test_no_page_or_message_suggests_single_quotes():
    """cmd.exe would pass them on as part of the word."""
    files = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("*/breathbench*/**/*.py")]
    pattern = re.compile(r"( -s| --[a-z-]+|pip install( -e)?) ('[^ ,)]|\{[^}]*!r\})|shlex\.")
    found = [
        f"{file.name}: {line.strip()}"
        for file in files
        for line in file.read_text("utf-8").splitlines()
        if pattern.search(line) and file.name != "messages.py"
    ]
    assert found == []
