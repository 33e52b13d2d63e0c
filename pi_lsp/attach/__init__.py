"""Runs a shell's or an agent's command inside the editor's server, where the unsaved text is.

One connection carries one command, as lines of JSON: the server's greeting, the request, any
`progress`, `preview` and `draft` events, then a `result` or an `error`. Closing the connection
cancels the command. Nothing here knows the Language Server Protocol or MCP.
"""

from typing import TYPE_CHECKING

from pi_lsp import lazy

if TYPE_CHECKING:
    from pi_lsp.attach import client as client
    from pi_lsp.attach.client import connect as connect
    from pi_lsp.attach.server import Listener as Listener
else:
    __getattr__ = lazy.exports(__name__)
