import os
from contextlib import asynccontextmanager

from mcp import Client, StdioServerParameters


@asynccontextmanager
async def agent(repo, env=None, *, flags=(), cwd=None, **options):
    """An MCP client of a real `pi-lsp mcp` in `repo`, started with a bare environment."""
    names = ("HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "PATH")
    bare = {name: os.environ[name] for name in names}
    server = StdioServerParameters(
        command="pi-lsp", args=["mcp", *flags], cwd=cwd or repo.root, env=bare | (env or {})
    )
    async with Client(server, **options) as client:
        yield client
