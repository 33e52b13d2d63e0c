"""Questions that nobody asked, so that the user's first one finds everything loaded."""

import asyncio
from typing import Any

from pi_lsp import markdown
from pi_lsp.app import App, Project
from pi_lsp.commands import Context, parse_arguments, to_json
from pi_lsp.config import Settings
from pi_lsp.features import load_command
from pi_lsp.lsp.navigation import PickerCaller

_QUESTION = "where does read_file check the name of a new value"


async def warm_up(app: App, project: Project) -> None:
    """They run under the default settings, so no model is asked or loaded."""
    explore = await load_command("pi.explore")

    async def ask(query: str) -> dict[str, Any]:
        context = Context(app.with_settings(Settings()), project, PickerCaller())
        return to_json(await explore.run(context, parse_arguments(explore.args, {"query": query})))

    places = (await ask(_QUESTION))["places"]
    if name := next((place["symbol"] for place in places if place["symbol"]), None):
        await ask(f"who uses {name}")  # which starts a worker, and reads the import graph
    await asyncio.to_thread(lambda: markdown.make_safe("<br>"))  # as a report of code needs
