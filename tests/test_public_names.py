"""What is exported is documented, and the examples in docstrings run."""

import doctest
import importlib
import inspect
import re
from pathlib import Path

import pytest

import breathbench

ROOT = Path(__file__).parents[1]
PACKAGES = ("harness/breathbench", "plugins/breathbench_plugins", "datasets/breathbench_datasets")
WITH_EXAMPLES = [
    ".".join(file.relative_to(ROOT).with_suffix("").parts[1:]).removesuffix(".__init__")
    for package in PACKAGES
    for file in sorted((ROOT / package).rglob("*.py"))
    if ">>> " in file.read_text("utf-8")
]


@pytest.mark.parametrize("module", WITH_EXAMPLES)
def test_examples(module, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert not doctest.testmod(importlib.import_module(module), optionflags=doctest.ELLIPSIS).failed


def test_every_export_has_a_docstring_and_a_place_in_the_docs():
    pages = "".join(f.read_text("utf-8") for f in (ROOT / "README.md", *ROOT.glob("docs/*.md")))
    code = " ".join(re.findall(r"```.*?```|`[^`]+`", pages, re.DOTALL))
    assert [name for name in breathbench.__all__ if not re.search(rf"\b{name}\b", code)] == []
    for name in breathbench.__all__:
        exported = getattr(breathbench, name)
        assert not inspect.ismodule(exported), name
        if inspect.isfunction(exported) or inspect.isclass(exported):
            # A dataclass without a docstring gets its signature as one.
            assert not (exported.__doc__ or f"{name}(").startswith(f"{name}("), name
