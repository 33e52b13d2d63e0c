"""The MCP server: the commands that are declared for agents, as tools. It knows no feature.

`server` answers a call, `roots` picks its repository, and `results` and `cutting` shape the reply.
"""

from typing import TYPE_CHECKING

from pi_lsp import lazy

if TYPE_CHECKING:
    from pi_lsp.mcp.server import serve as serve
else:
    __getattr__ = lazy.exports(__name__)
