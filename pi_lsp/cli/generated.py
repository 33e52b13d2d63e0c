"""Turns each declared command into a click command."""

import asyncio
import glob
import os
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

import click

from pi_lsp import limits
from pi_lsp.app import App, save_report
from pi_lsp.attach import client
from pi_lsp.cli.options import (
    chosen_root,
    current_folder,
    examples,
    json_option,
    root_option,
    wants_json,
)
from pi_lsp.cli.terminal import Terminal
from pi_lsp.commands import AnyCommand, Parameter, parameters
from pi_lsp.errors import NeedsConsent, Refusal
from pi_lsp.features import GROUPS, commands_in

_STDIN = "-"
_POSITIONAL = "words"


class _Leaf(click.Command):
    """A command in which a flag of `stdin_flags` means `-` when it has no value.

    Click's own optional values would take a diff's `---` for the next flag.
    """

    stdin_flags: Sequence[str] = ()

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        filled = []
        for word, following in pairwise([*args, "--end"]):
            is_bare = word in self.stdin_flags and re.match(r"--?[a-z][^\n]*\Z", following)
            filled += [word, _STDIN] if is_bare else [word]
        return super().parse_args(ctx, filled)


def click_command(group: str) -> click.Command:
    commands = [_leaf(command) for command in commands_in(group)]
    if [command.name for command in commands] == [group]:
        return commands[0]
    return click.Group(group, commands, help=GROUPS[group].summary)


def flag_of(parameter: Parameter) -> str:
    name = parameter.name.replace("_", "-")
    return f"--no-{name}" if parameter.default is True else f"--{name}"


def _leaf(command: AnyCommand) -> click.Command:
    declared = parameters(command.args)
    params: list[click.Parameter] = [_option(parameter) for parameter in declared]
    help_text = command.doc
    if declared and declared[0].type is not bool:
        first = declared[0]
        metavar = f"{first.name.upper()}..." if first.item else first.name.upper()
        params[0] = _option(first, hidden=True)
        params.append(
            click.Argument(
                [_POSITIONAL], nargs=-1, metavar=metavar if first.required else f"[{metavar}]"
            )
        )
        help_text += f"\n\n{first.name.upper()}: {first.about.doc}"
    if command.formats:
        choice = click.Choice(["text", *command.formats])
        params.append(click.Option(["--format", "form"], type=choice, help="How to print it."))
    leaf = _Leaf(
        command.words[-1],
        callback=partial(_call, command),
        params=[*params, root_option(), json_option()],
        help=help_text,
        epilog=examples(*command.examples),
    )
    leaf.stdin_flags = [flag_of(p) for p in declared if p.about.stdin_unless is not None]
    return leaf


def _option(parameter: Parameter, hidden: bool = False) -> click.Option:
    flag = "--" + parameter.name.replace("_", "-")
    doc = parameter.about.doc
    if parameter.type is bool:
        flags = f"{flag}/--no-{flag[2:]}"
        return click.Option([flags, parameter.name], default=None, help=doc)
    if parameter.default not in (None, (), "") and not parameter.required:
        doc += f" Default: {parameter.default}."
    kind = parameter.item or parameter.type
    settings: dict[str, Any] = {"help": doc, "hidden": hidden}
    if get_origin(kind) is Literal:
        settings["metavar"] = f"[{'|'.join(get_args(kind))}]"
    elif kind is int:
        settings["type"] = int
    elif kind is not str:
        settings["metavar"] = "JSON"
    multiple = bool(parameter.item) and settings.get("metavar") != "JSON"
    return click.Option([flag, parameter.name], multiple=multiple, **settings)


def _call(command: AnyCommand, /, **given: Any) -> None:
    root = chosen_root()
    raw = _arguments(command, given, root)
    form = given.get("form") or "text"
    if wants_json():
        terminal = Terminal(root, None)
    elif command.shell and form == "text":
        terminal = Terminal(root, command.shell.parts)
        raw |= {key: value for key, value in command.shell.defaults.items() if raw[key] is None}
    else:
        render = command.formats.get(form, command.render)
        terminal = Terminal(root, lambda result: [render(result)])

    async def run() -> Any:
        with closing(App()) as app, closing(terminal):
            return await client.run(app, root, command, raw, terminal)

    accepted = None
    while True:
        try:
            result = asyncio.run(run())
            break
        except NeedsConsent as request:
            # Files may change while the question is open, so a yes holds only for the same one.
            if request.question == accepted:
                raw[request.argument] = True
            elif terminal.agrees_to(request):
                accepted = request.question
            else:
                raise
    terminal.show(result)
    if command.report:
        save_report(root, "-".join(command.words), command.to_markdown(result))
    if command.failed and command.failed(result):
        sys.exit(1)


def _arguments(command: AnyCommand, given: dict[str, Any], root: Path) -> dict[str, object]:
    declared = parameters(command.args)
    if words := given.get(_POSITIONAL):
        given[declared[0].name] = words if declared[0].item else " ".join(words)
    given = {name: value for name, value in given.items() if value not in (None, ())}
    raw: dict[str, object] = {}
    for parameter in declared:
        value: Any = given.get(parameter.name)
        if (unless := parameter.about.stdin_unless) is not None:
            piped = value is None and not (_is_typed() or given.keys() & set(unless))
            value = _read_stdin(parameter) if piped or value == _STDIN else value
        is_local = value is not None and parameter.about.rooted_by not in given
        if is_local and parameter.about.path:
            place = partial(_from_current_folder, root)
            value = [*map(place, _expanded(value))] if parameter.item else place(value)
        if is_local and parameter.about.location and os.path.isfile(value.partition(":")[0]):
            value = _from_current_folder(root, value)
        raw[parameter.key] = value
    return raw


def _is_typed() -> bool:
    return sys.stdin is None or sys.stdin.isatty()


def _read_stdin(parameter: Parameter) -> str | None:
    with open(0, encoding="utf-8-sig", newline="", closefd=False) as stream:
        try:
            text = stream.read(limits.PATCH_CHARS + 1)
        except UnicodeDecodeError as error:
            raise Refusal(
                f"The {parameter.key} on stdin is not UTF-8. Save it as UTF-8."
            ) from error
    if len(text) > limits.PATCH_CHARS:
        raise Refusal(
            f"The {parameter.key} on stdin is over the limit of {limits.PATCH_CHARS:,} characters."
            " Send it in parts."
        )
    return text or None


def _expanded(paths: Sequence[str]) -> Iterator[str]:
    """Windows' shells leave `*` and `?` to the program."""
    for path in paths:
        is_pattern = ("*" in path or "?" in path) and not os.path.lexists(path)
        yield from (is_pattern and sorted(glob.glob(path.replace("[", "[[]")))) or [path]


def _from_current_folder(root: Path, path: str) -> str:
    """A shell's paths start at the current folder; one copied from a result starts at the root."""
    here = current_folder()
    if here is None or not here.is_relative_to(root) or os.path.isabs(path):
        return path
    if os.path.lexists(root / path) and not os.path.lexists(path):
        return path
    return (here.relative_to(root) / path).as_posix()
