"""The top-level command, which loads a subcommand only when it is called."""

import io
import sys
from contextlib import suppress

import click

from pi_lsp import __version__, cli, commands
from pi_lsp.cli.options import CONTEXT_SETTINGS, examples, json_option, root_option
from pi_lsp.errors import BadArguments, Refusal
from pi_lsp.features import GROUPS
from pi_lsp.text import without_controls

SHELL_COMMANDS = {
    "serve": "Run the language server on standard input and output.",
    "mcp": "Run the MCP server on standard input and output.",
    "index": "Build the whole index now.",
    "doctor": "Check the installation, and say how to cure each problem.",
    "setup": "Set up an editor, or search by meaning.",
}
"""The commands that only a shell has."""

_INTERRUPTED = 130


class _TopLevel(click.Group):
    def get_command(self, ctx: click.Context, name: str) -> click.Command | None:
        match name:
            case "serve":
                return cli.servers.serve
            case "mcp":
                return cli.servers.mcp
            case "index":
                return cli.index.index
            case "doctor":
                return cli.doctor.doctor
            case "setup":
                return cli.setup.setup
        return cli.generated.click_command(name) if name in GROUPS else None

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [*GROUPS, *SHELL_COMMANDS]

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        rows = [(name, group.summary) for name, group in GROUPS.items()]
        with formatter.section("Commands"):
            formatter.write_dl([*rows, *SHELL_COMMANDS.items()])

    def invoke(self, ctx: click.Context) -> object:
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(errors="backslashreplace")  # for names that are not UTF-8
                if not stream.isatty():  # a piped diff must keep the file's own bytes
                    stream.reconfigure(encoding="utf-8", errors=stream.errors, newline="\n")
        try:
            return super().invoke(ctx)
        except Refusal as error:
            kind = click.UsageError if isinstance(error, BadArguments) else click.ClickException
            raise kind(without_controls(str(error))) from error
        except BrokenPipeError:
            raise  # click leaves quietly
        except OSError as error:
            with suppress(OSError):
                sys.stdout.close()  # or Python fails again on exit, flushing what would not fit
            raise click.ClickException(commands.system_failure(error)) from error
        except KeyboardInterrupt:
            click.echo("Cancelled.", err=True)
            ctx.exit(_INTERRUPTED)


@click.group(
    cls=_TopLevel,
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
