"""The command line. Each module in `commands` holds one `command`, a thin layer over the library.

Those modules import the library inside their function, which keeps `--help` quick.
"""

import importlib
import logging
import pkgutil
import signal
import sys
from typing import Any

import click

from breathbench.cli import commands
from breathbench.core.errors import InputError, PluginError, unknown


class _BadInput(click.ClickException):
    exit_code = 2


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        from tqdm import tqdm

        with tqdm.external_write_mode():
            click.echo(record.getMessage(), err=True)


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [module.name.replace("_", "-") for module in pkgutil.iter_modules(commands.__path__)]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        if cmd_name not in self.list_commands(ctx):
            raise unknown("command", cmd_name, self.list_commands(ctx))
        module = importlib.import_module(f"{commands.__name__}.{cmd_name.replace('-', '_')}")
        command: click.Command = module.command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        logger, notes = logging.getLogger("breathbench"), _Notes()
        logger.addHandler(notes)
        # As an exception, so that the workers are stopped on the way out.
        usual = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except KeyboardInterrupt:  # click would exit with 1, which means drift
            raise SystemExit(128 + signal.SIGINT) from None
        except PluginError as error:
            raise click.ClickException(str(error)) from error
        except (InputError, OSError) as error:
            raise _BadInput(str(error)) from error
        finally:
            signal.signal(signal.SIGTERM, usual)
            logger.removeHandler(notes)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="breathbench", prog_name="breathbench")
def main() -> None:
    """Benchmark tools that cut recordings into speech and breath.

    Start with `breathbench run`, which scores every segmenter on a bundled synthetic demo.
    """
