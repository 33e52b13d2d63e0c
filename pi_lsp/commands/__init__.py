"""How a command is declared, once: its name, typed arguments, typed result, help and effect.

The language server, the CLI, the MCP server and the reference page all derive from these
declarations. Nothing here knows which of them is calling.
"""

from typing import TYPE_CHECKING

from pi_lsp import lazy

if TYPE_CHECKING:
    from pi_lsp.commands import report as report, status as status
    from pi_lsp.commands.arguments import NoArgs as NoArgs, arg as arg
    from pi_lsp.commands.context import Caller as Caller, Context as Context, Result as Result
    from pi_lsp.commands.failures import explain as explain, system_failure as system_failure
    from pi_lsp.commands.registry import (
        AnyCommand as AnyCommand,
        Command as Command,
        Effect as Effect,
        command as command,
    )
    from pi_lsp.commands.status import IndexState as IndexState
    from pi_lsp.commands.wire import (
        Parameter as Parameter,
        from_json as from_json,
        json_schema as json_schema,
        parameters as parameters,
        parse_arguments as parse_arguments,
        to_json as to_json,
    )
else:
    __getattr__ = lazy.exports(__name__)

COMMANDS = ("pi.status", "pi.report")
