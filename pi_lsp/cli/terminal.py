"""Shows progress on standard error and results on standard output."""

import json
import math
import os
import re
import shutil
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import click

from pi_lsp import system
from pi_lsp.cli.listing import lay_out, width_of
from pi_lsp.cli.options import current_folder, is_run_inside
from pi_lsp.commands import Caller, Result, Row, to_json
from pi_lsp.errors import NeedsConsent, Refusal
from pi_lsp.text import find_locations, one_line, without_controls

_CLEAR_LINE = "\r\x1b[K"
_TITLE = re.compile(r"\A(?:\n|# .*\n\n)")
"""What stands before the answer in a part: an empty line, or the question."""
_HEADING = re.compile(r"^#{1,3} .*", re.MULTILINE)


class Terminal(Caller):
    """Prints the parts that `render` gives, or JSON if there is no `render`."""

    def __init__(self, root: Path, render: Callable[[Any], Sequence[str | Row]] | None) -> None:
        self._root = root
        self._render = render
        self._previewed: Sequence[str | Row] = ()
        self._busy = False
        self._draft = ""
        """The answer as far as it has been printed."""
        self._drafted = ""
        """The same as it went to the screen, where paths start at the current folder."""

    def progress(self, message: str) -> None:
        if sys.stderr.isatty() and not self._draft:
            line = without_controls(one_line(message))
            width = shutil.get_terminal_size().columns - 1
            click.echo(_CLEAR_LINE + click.style(line[:width], dim=True), nl=False, err=True)
            self._busy = True

    def preview(self, result: Result) -> None:
        if self._render and not self._previewed:
            self._clear_progress()
            self._previewed = self._render(result)
            self._print_parts(self._previewed)

    def draft(self, text: str, replace: bool) -> None:
        """Only on a screen, since a pipe could not take back a note or a failed attempt."""
        if self._render is None or not sys.stdout.isatty():
            return
        self._clear_progress()
        if replace:
            self._erase_draft()
        if text:
            shown = self._continued(text)
            click.echo(shown, nl=False)
            self._drafted += click.unstyle(shown)

    def show(self, result: Result) -> None:
        if self._render is None:
            click.echo(json.dumps(to_json(result), indent=2))
            return
        parts = self._render(result)
        if self._previewed:  # its rows stand above, and a new order is not worth a second list
            parts = [
                part for part in parts if isinstance(part, str) and part not in self._previewed
            ]
        self._print_parts(self._after_draft(parts) if self._draft else parts)
        for warning in result.warnings:
            click.secho(f"Warning: {without_controls(warning)}", fg="yellow", err=True)

    def agrees_to(self, request: NeedsConsent) -> bool:
        """False where nobody can be asked. A no is a Refusal of its own."""
        if self._render is None or not (sys.stdout.isatty() and sys.stderr.isatty()):
            return False
        details, _, question = request.question.rpartition("\n")
        self._print(details.rstrip("\n"))
        click.echo(f"{without_controls(question)} [y/N] ", nl=False, err=True)
        try:
            key = click.getchar()  # from the terminal itself, as standard input may be the patch
        except (OSError, EOFError):
            key = ""
        click.echo(key if key.isprintable() else "", err=True)
        if key.lower() != "y":
            raise Refusal("Nothing was changed.")
        return True

    def close(self) -> None:
        self._clear_progress()
        if self._draft and sys.exception():  # the message must not run on from the answer
            click.echo()

    def _continued(self, text: str) -> str:
        """`text` as it is printed after the draft, of which it then is a part."""
        opening = "" if self._draft else "\n"
        line = self._draft.rpartition("\n")[2]
        self._draft += text
        first, *rest = self._followable(without_controls(text)).split("\n")
        is_heading = _HEADING.match(line + first)
        rest = [_bold_headings(later) for later in rest]
        return opening + "\n".join([click.style(first, bold=True) if is_heading else first, *rest])

    def _erase_draft(self) -> None:
        """What has scrolled off the screen cannot be erased, so then a rule marks its end."""
        columns, height = shutil.get_terminal_size()
        lines = self._drafted.expandtabs().split("\n")
        rows = sum(max(1, math.ceil(width_of(line) / columns)) for line in lines)
        if self._draft and rows <= height:
            click.echo(f"\r\x1b[{rows - 1}A\x1b[J", nl=False)
        elif self._draft:
            click.echo("\n---")
        self._draft = self._drafted = ""

    def _after_draft(self, parts: Sequence[str | Row]) -> Sequence[str | Row]:
        """Print the end of the answer, and give the parts that follow it."""
        for position, part in enumerate(parts):
            answer = _TITLE.sub("", part) if isinstance(part, str) else ""
            if answer.startswith(self._draft):
                click.echo(self._continued(answer.removeprefix(self._draft).rstrip("\n")))
                return parts[position + 1 :]
        self._erase_draft()
        return parts

    def _clear_progress(self) -> None:
        if self._busy:
            click.echo(_CLEAR_LINE, nl=False, err=True)
            self._busy = False

    def _print_parts(self, parts: Sequence[str | Row]) -> None:
        width, colour = shutil.get_terminal_size().columns, _wants_colour()
        for part in parts:
            if isinstance(part, Row):
                click.echo(lay_out(part, self._near(part.path), width, colour))
            else:
                self._print(part.rstrip("\n"))

    def _print(self, text: str) -> None:
        if not text:
            return
        is_diff = "\n+++ " in text
        if sys.stdout.isatty():
            text = without_controls(text)
            text = _colour_diff(text) if is_diff else _bold_headings(text)
        # A diff is printed byte for byte; click would strip escape codes that belong to the file.
        click.echo(text if is_diff else self._followable(text), color=True if is_diff else None)

    def _followable(self, text: str) -> str:
        """Each location in colour and, inside the workspace, relative to the current folder."""
        pieces, position = [], 0
        for location in find_locations(text):
            if self._is_file(location.path):
                start, end = location.span
                shown = self._near(location.path) + text[start + len(location.path) : end]
                pieces += [text[position:start], click.style(shown, fg="cyan")]
                position = end
        return "".join([*pieces, text[position:]])

    def _is_file(self, path: str) -> bool:
        """A model may have written `path`."""
        return not system.is_unsafe_spelling(path, self._root) and os.path.isfile(self._root / path)

    def _near(self, path: str) -> str:
        if is_run_inside(self._root) and (self._root / path).is_relative_to(self._root):
            return Path(os.path.relpath(self._root / path, current_folder())).as_posix()
        return path


def _wants_colour() -> bool:
    return sys.stdout.isatty() and not os.environ.get("NO_COLOR")


def _colour_diff(text: str) -> str:
    colours = {"+": "green", "-": "red", "@": "cyan"}
    return re.sub(r"(?m)^[-+@].*", lambda m: click.style(m[0], fg=colours[m[0][0]]), text)


def _bold_headings(text: str) -> str:
    return _HEADING.sub(lambda m: click.style(m[0], bold=True), text)
