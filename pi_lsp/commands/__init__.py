"""How a command is declared, once: its name, typed arguments, typed result, help and effect.

The language server, the CLI, the MCP server and the reference page all derive from these
declarations. Nothing here knows which of them is calling.
"""

from typing import TYPE_CHECKING

from pi_lsp import lazy

if TYPE_CHECKING:
    from pi_lsp.commands import builtin as builtin
    from pi_lsp.commands.arguments import (
        NoArgs as NoArgs,
        Parameter as Parameter,
        arg as arg,
        json_schema as json_schema,
        parameters as parameters,
        parse_arguments as parse_arguments,
        to_json as to_json,
    )
    from pi_lsp.commands.builtin import IndexState as IndexState
    from pi_lsp.commands.context import Caller as Caller, Context as Context, Result as Result
    from pi_lsp.commands.declaration import (
        AnyCommand as AnyCommand,
        Command as Command,
        Effect as Effect,
        Row as Row,
        Shell as Shell,
        command as command,
        explain as explain,
        system_failure as system_failure,
    )
    from pi_lsp.commands.structuring import from_json as from_json
else:
    __getattr__ = lazy.exports(__name__)

COMMANDS = ("pi.status", "pi.report")
