"""A question that nobody asked, so that the user's first one finds everything loaded."""

import asyncio

from pi_lsp import markdown
from pi_lsp.app import App, Project
from pi_lsp.commands import Context, parse_arguments, to_json
from pi_lsp.config import Settings
from pi_lsp.features import load_command
from pi_lsp.lsp.navigation import Typist

_QUESTION = "where does read_file check the name of a new value"


async def warm_up(app: App, project: Project) -> None:
    """It runs under the default settings, so no model is asked or loaded."""
    explore = await load_command("pi.explore")
    args = parse_arguments(explore.args, {"query": _QUESTION})
    result = await explore.run(Context(app.with_settings(Settings()), project, Typist()), args)
    to_json(result)
    await asyncio.to_thread(lambda: markdown.make_safe("<br>"))  # as a report of code needs
