"""The top-level command, which loads a subcommand only when it is called."""

import importlib
import io
import sys
from contextlib import suppress

import click

from pi_lsp import __version__
from pi_lsp.cli.options import CONTEXT_SETTINGS, examples, json_option, root_option
from pi_lsp.errors import BadArguments, Refusal
from pi_lsp.features import GROUPS

OWN_COMMANDS = {
    "serve": ("servers", "Run the language server on standard input and output."),
    "mcp": ("servers", "Run the MCP server on standard input and output."),
    "index": ("index", "Build the whole index now."),
    "doctor": ("doctor", "Check the installation, and say how to cure each problem."),
    "setup": ("setup", "Print or write an editor's configuration."),
}
"""The commands that only a shell has: the module of `cli` that defines each, and its summary."""

_INTERRUPTED = 130


class _Program(click.Group):
    def get_command(self, ctx: click.Context, name: str) -> click.Command | None:
        if name in GROUPS:
            from pi_lsp.cli.generated import click_command

            return click_command(name)
        if name in OWN_COMMANDS:
            module = importlib.import_module(f"pi_lsp.cli.{OWN_COMMANDS[name][0]}")
            command: click.Command = getattr(module, name)
            return command
        return None

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [*GROUPS, *OWN_COMMANDS]

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        own = [(name, summary) for name, (_, summary) in OWN_COMMANDS.items()]
        with formatter.section("Commands"):
            formatter.write_dl([*((name, it.summary) for name, it in GROUPS.items()), *own])

    def invoke(self, ctx: click.Context) -> object:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")  # for names that are not UTF-8
        try:
            return super().invoke(ctx)
        except Refusal as error:
            from pi_lsp.cli.terminal import harmless

            kind = click.UsageError if isinstance(error, BadArguments) else click.ClickException
            raise kind(harmless(str(error))) from error
        except BrokenPipeError:
            raise  # click leaves quietly
        except OSError as error:
            from pi_lsp.commands import system_failure

            with suppress(OSError):
                sys.stdout.close()  # or Python fails again on exit, flushing what would not fit
            raise click.ClickException(system_failure(error)) from error
        except KeyboardInterrupt:
            click.echo("Cancelled.", err=True)
            ctx.exit(_INTERRUPTED)


@click.group(
    cls=_Program,
    context_settings=CONTEXT_SETTINGS,
    params=[root_option(), json_option()],
    epilog=examples(
        'pi-lsp explore "where is the session cookie signed"',
        "pi-lsp edit < reply.md",
        "pi-lsp rules check",
        "pi-lsp explore --help",
    ),
)
@click.version_option(__version__, message="pi-lsp %(version)s")
def program(**_: object) -> None:
    """What a good coding agent has, for editors, shells and other agents.

    Exits 0 on success, 1 on a refusal or findings, and 2 on wrong usage.
    """
