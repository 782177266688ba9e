"""A working plugin to start from."""

import re
import sys
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path
from string import Template

from breathbench.core.errors import InputError
from breathbench.files.storage import atomic_write
from breathbench.plugins.registry import described
from breathbench.plugins.worker import shared_worker

_NAME = re.compile(r"[A-Za-z0-9]+([-_][A-Za-z0-9]+)*")
_LONGEST = 40


def new_plugin(name: str, folder: str | Path = ".", *, package: bool = False) -> Path:
    """Write a segmenter called `name` into `folder`, and return its path. Nothing is overwritten.

    It is the file `NAME.py`, or with `package` the installable folder `NAME`.
    """
    name = name.removesuffix(".py")
    if not _NAME.fullmatch(name) or len(name) > _LONGEST:
        raise InputError(
            f"{name!r} cannot name a plugin. Use up to {_LONGEST} letters and digits, with - or _ "
            "between words, such as my-vad. To choose its folder, use --out."
        )
    target = Path(folder).expanduser() / (name if package else f"{name}.py")
    if target.exists() or target.is_symlink():
        raise InputError(f"{target} exists, and is left as it is. Choose another name or folder.")
    words = re.split("[-_]", name)
    module = "_".join(["breathbench", *words]).lower()
    _require_free(name, module if package else name)
    title = "".join(word[0].upper() + word[1:] for word in words)
    values = {
        "name": name,
        "cls": f"Segmenter{title}" if title[0].isdigit() else f"{title}Segmenter",
        "module": module,
        "distribution": module.replace("_", "-"),
    }
    templates = {target: "segmenter.py"}
    if package:
        templates = {
            target / "src" / module / "__init__.py": "segmenter.py",
            target / "tests" / f"test_{module}.py": "test.py",
            target / "pyproject.toml": "pyproject.toml",
            target / "README.md": "README.md",
        }
    for path, template in templates.items():
        text = (files(__package__) / "templates" / f"{template}.tmpl").read_text("utf-8")
        atomic_write(path, Template(text).substitute(values))
    return target


def _require_free(name: str, module: str) -> None:
    other = f"Choose another name, such as my-{name}."
    with shared_worker() as worker:
        installed = described(worker).segmenters
    if name.lower() in map(str.lower, installed):
        raise InputError(f"A segmenter called {name} is already installed. {other}")
    # Python looks beside a script first, so a random.py would break every script in its folder.
    if module in sys.stdlib_module_names or getattr(find_spec(module), "origin", None):
        raise InputError(f"The plugin would hide the Python module {module}. {other}")
