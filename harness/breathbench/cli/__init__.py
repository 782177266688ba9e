"""The command line. Each command is a thin layer over the library.

The library's modules are imported only as a command runs, which keeps `--help` quick.
"""

import glob
import io
import logging
import os
import signal
import sys
import traceback
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, NoReturn

import click

from breathbench.core.errors import InputError, PluginError, is_full_disk, unknown
from breathbench.plugins.worker import SHARED, shared_worker

# Exit statuses. Scripts take 1 for drift or a failed segmenter, so nothing else may end with it.
_FAILED, _BAD_INPUT, _UNEXPECTED, _CLOSED_PIPE = 1, 2, 3, 141
_STOP_SIGNALS = [signal.SIGTERM] if sys.platform == "win32" else [signal.SIGTERM, signal.SIGHUP]


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        with ExitStack() as stack:
            if bars := sys.modules.get("tqdm"):
                stack.enter_context(bars.tqdm.external_write_mode())
            click.echo(record.getMessage(), err=True)


def _commands() -> dict[str, click.Command]:
    """Imported late, so that `segment` can start its worker first."""
    from breathbench.cli import benchmarking, results, segmenters, studies

    groups = [module.commands for module in (benchmarking, results, segmenters, studies)]
    return {name: command for group in groups for name, command in group.commands.items()}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(_commands())

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        if cmd_name == "segment" and (worker := SHARED.get()):
            worker.start()  # on one short recording, start-up is most of the time
        if cmd_name not in _commands():
            raise unknown("command", cmd_name, self.list_commands(ctx))
        return _commands()[cmd_name]

    def main(self, *arguments: Any, **keywords: Any) -> Any:
        return super().main(*arguments, windows_expand_args=False, **keywords)

    def resolve_command(self, ctx: click.Context, args: list[str]) -> tuple[Any, Any, list[str]]:
        name, command, rest = super().resolve_command(ctx, args)
        return name, command, [*expanded(command, rest)] if command and os.name == "nt" else rest

    def make_context(self, *arguments: Any, **keywords: Any) -> click.Context:
        with _command_line():
            return super().make_context(*arguments, **keywords)

    def invoke(self, ctx: click.Context) -> Any:
        # While a worker is shared, even a dataset's name is looked up there.
        with _command_line(), shared_worker():
            return super().invoke(ctx)


def expanded(command: click.Command, words: list[str]) -> Iterator[str]:
    """Wildcards, which Windows shells leave to programs. click would expand `--label "*"` too."""
    options = [p for p in command.params if isinstance(p, click.Option) and not p.is_flag]
    for before, word in zip(["", *words], map(os.path.expanduser, words), strict=False):
        literal = any(before in option.opts for option in options) or os.path.lexists(word)
        yield from [word] if literal else sorted(glob.glob(word, recursive=True)) or [word]  # noqa: PTH207


@contextmanager
def _command_line() -> Iterator[None]:
    """Notes go to standard error, and every error or signal becomes its exit status."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # Windows gives redirected output a code page, which cannot hold every name.
            stream.reconfigure(
                encoding=None if stream.isatty() else "utf-8", errors="backslashreplace"
            )
    logger, notes = logging.getLogger("breathbench"), _Notes()
    logger.addHandler(notes)
    # Under nohup, a closed terminal is ignored.
    heeded = [number for number in _STOP_SIGNALS if signal.getsignal(number) != signal.SIG_IGN]
    usual = {number: signal.signal(number, _stop) for number in heeded}
    try:
        yield
    except (click.ClickException, click.exceptions.Exit):
        raise
    except KeyboardInterrupt:
        _exit(128 + signal.SIGINT)
    except BrokenPipeError:
        _exit(_CLOSED_PIPE)
    except Exception as error:
        if is_full_disk(error) and not isinstance(error, InputError):
            place = getattr(error, "filename", None) or "the output"
            _exit(_BAD_INPUT, f"The disk is full: no space for {place}. Free some and try again.")
        if isinstance(error, InputError | OSError):
            _exit(_FAILED if isinstance(error, PluginError) else _BAD_INPUT, str(error))
        _exit(_UNEXPECTED, f"This is a fault in breathbench.\n{traceback.format_exc()}")
    finally:
        for number, handler in usual.items():
            signal.signal(number, handler)
        logger.removeHandler(notes)


def _stop(number: int, frame: object) -> NoReturn:
    """End with an exception, so that half-written files are removed on the way out."""
    if number != signal.SIGTERM:  # the shell and the system each report a closed terminal
        signal.signal(number, signal.SIG_IGN)
    raise SystemExit(128 + number)


def _exit(status: int, message: str = "") -> NoReturn:
    for name, text in (("stdout", ""), ("stderr", message and f"Error: {message}\n")):
        try:
            print(text, end="", file=getattr(sys, name), flush=True)
        except OSError:  # Python would flush it again as it exits, and change the status
            setattr(sys, name, None)
    raise SystemExit(status)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="breathbench", prog_name="breathbench")
def main() -> None:
    """Benchmark tools that cut recordings into speech and breath.

    Start with `breathbench run`, which scores every segmenter on a bundled synthetic demo.
    """
