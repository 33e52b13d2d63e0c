"""The table of features, and the one place where their commands and assists are loaded.

Importing this module costs only the features' front doors. All its functions may import a feature,
so the event loop calls them through a thread, as `load_command` does.
"""

from __future__ import annotations

import asyncio
import logging
import re
from collections.abc import Callable, Iterable
from functools import cache
from types import ModuleType
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from pi_lsp import commands, edit, explore, librarian, limits, plans, rules, wiki
from pi_lsp.errors import BadArguments

if TYPE_CHECKING:
    from pi_lsp.assists import Action, Document
    from pi_lsp.commands import AnyCommand
    from pi_lsp.text import Finding, Span

logger = logging.getLogger(__name__)

T = TypeVar("T")


class Group(NamedTuple):
    """The commands that share a first word, as `pi.wiki.search` and `pi.wiki.read` do."""

    summary: str
    load: Callable[[], ModuleType]


GROUPS = {
    "explore": Group(
        "Find where and how this repository does something.", lambda: explore.commands.explore
    ),
    "read": Group("Read a definition, or a file's outline.", lambda: explore.commands.read),
    "librarian": Group(
        "Research a question in documentation, on the web and in the wiki.",
        lambda: librarian.commands,
    ),
    "edit": Group(
        "Apply a model's edit, forgiving its form but never its content.", lambda: edit.commands
    ),
    "rules": Group(
        "List the project's rules, and check files against them.", lambda: rules.commands
    ),
    "wiki": Group("Search, read, lint and add to the personal wiki.", lambda: wiki.commands),
    "plan": Group(
        "Plan read-only, then run the plan a step at a time.", lambda: plans.commands.plan
    ),
    "todo": Group("Keep the checklist in .pi/todo.md.", lambda: plans.commands.todo),
    "kickoff": Group(
        "Label points in the model's conversation, and return to them.",
        lambda: plans.commands.kickoff,
    ),
    "clarify": Group("Turn a vague request into a few questions.", lambda: plans.commands.clarify),
    "status": Group("Show the index, plan mode and spending.", lambda: commands.builtin),
    "report": Group("Show the last report again.", lambda: commands.builtin),
}

COMMAND_NAMES = (
    *explore.COMMANDS,
    *librarian.COMMANDS,
    *edit.COMMANDS,
    *rules.COMMANDS,
    *wiki.COMMANDS,
    *plans.COMMANDS,
    *commands.COMMANDS,
)
"""The doors list them, so that a server can announce its commands without loading any."""

_FINDINGS: tuple[Callable[[Document], Iterable[Finding]], ...] = (
    lambda document: edit.assists.findings(document),
    lambda document: rules.assists.findings(document),
    lambda document: plans.assists.findings(document),
    lambda document: wiki.assists.findings(document),
)

_ACTIONS: tuple[Callable[[Document, Span], Iterable[Action]], ...] = (
    lambda document, selection: edit.assists.actions(document, selection),
    lambda document, selection: rules.assists.actions(document, selection),
    lambda document, selection: plans.assists.actions(document, selection),
    lambda document, selection: wiki.assists.actions(document, selection),
    lambda document, selection: explore.assists.actions(document, selection),
    lambda document, selection: librarian.assists.actions(document, selection),
)

_loaded: dict[str, AnyCommand] = {}
_turns = {group: asyncio.Lock() for group in GROUPS}


@cache
def commands_in(group: str) -> tuple[AnyCommand, ...]:
    declared = tuple(
        value
        for value in vars(GROUPS[group].load()).values()
        if isinstance(value, commands.Command) and value.words[0] == group
    )
    _loaded.update((command.name, command) for command in declared)
    return declared


def all_commands() -> list[AnyCommand]:
    return [command for group in GROUPS for command in commands_in(group)]


def find_command(name: str) -> AnyCommand:
    commands_in(_group_of(name))
    return _loaded[name]


async def load_command(name: str) -> AnyCommand:
    """Requests that wait for one group to load go on in the order in which they came."""
    async with _turns[_group_of(name)]:
        return _loaded.get(name) or await asyncio.to_thread(find_command, name)


def respell_commands(message: str, name_of: Callable[[str], str]) -> str:
    """`message` with a front end's own names for the commands. Later lines may quote code."""
    first, newline, rest = message.partition("\n")
    first = re.sub(
        r"(?<!\S)pi(?:\.[a-z]+){1,2}(?![\w(])",
        lambda name: name_of(name[0]) if name[0] in COMMAND_NAMES else name[0],
        first,
    )
    return first + newline + rest


def findings_for(document: Document) -> list[Finding]:
    return _ask(_FINDINGS, document)


def actions_for(document: Document, selection: Span) -> list[Action]:
    return _ask(_ACTIONS, document, selection)


def _group_of(name: str) -> str:
    if name not in COMMAND_NAMES:
        raise BadArguments(f"{name} is not a command. The commands are {', '.join(COMMAND_NAMES)}.")
    return name.split(".")[1]


def _ask(
    assists: Iterable[Callable[..., Iterable[T]]], document: Document, *arguments: Span
) -> list[T]:
    """What all the assists say about a document. One that fails costs only its own part."""
    if len(document.file.text) > limits.FILE_BYTES:
        return []
    answers: list[T] = []
    for assist in assists:
        try:
            answers += assist(document, *arguments)
        except Exception:
            logger.exception("An assist failed on %s", document.file.path)
    return answers
