"""Shows progress on standard error and results on standard output."""

import json
import os
import re
import shutil
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import click

from pi_lsp.cli.listing import lay_out
from pi_lsp.cli.options import is_run_inside
from pi_lsp.commands import Caller, Result, Row, to_json
from pi_lsp.text import find_locations, one_line, without_controls

_CLEAR_LINE = "\r\x1b[K"


class Terminal(Caller):
    """Prints the parts that `render` gives, or JSON if there is no `render`."""

    def __init__(self, root: Path, render: Callable[[Any], Sequence[str | Row]] | None) -> None:
        self._root = root
        self._render = render
        self._previewed: Sequence[str | Row] = ()
        self._busy = False

    def progress(self, message: str) -> None:
        if sys.stderr.isatty():
            line = without_controls(one_line(message))
            width = shutil.get_terminal_size().columns - 1
            click.echo(_CLEAR_LINE + click.style(line[:width], dim=True), nl=False, err=True)
            self._busy = True

    def preview(self, result: Result) -> None:
        if self._render and not self._previewed:
            self.close()
            self._previewed = self._render(result)
            self._print_parts(self._previewed)

    def show(self, result: Result) -> None:
        if self._render is None:
            click.echo(json.dumps(to_json(result), indent=2))
            return
        parts = self._render(result)
        if self._previewed:  # its rows stand above, and a new order is not worth a second list
            parts = [
                part for part in parts if isinstance(part, str) and part not in self._previewed
            ]
        self._print_parts(parts)
        for warning in result.warnings:
            click.secho(f"Warning: {without_controls(warning)}", fg="yellow", err=True)

    def close(self) -> None:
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
            if os.path.isfile(self._root / location.path):
                start, end = location.span
                shown = self._near(location.path) + text[start + len(location.path) : end]
                pieces += [text[position:start], click.style(shown, fg="cyan")]
                position = end
        return "".join([*pieces, text[position:]])

    def _near(self, path: str) -> str:
        if is_run_inside(self._root) and (self._root / path).is_relative_to(self._root):
            return os.path.relpath(self._root / path)
        return path


def _wants_colour() -> bool:
    return sys.stdout.isatty() and not os.environ.get("NO_COLOR")


def _colour_diff(text: str) -> str:
    colours = {"+": "green", "-": "red", "@": "cyan"}
    return re.sub(r"(?m)^[-+@].*", lambda m: click.style(m[0], fg=colours[m[0][0]]), text)


def _bold_headings(text: str) -> str:
    return re.sub(r"(?m)^#{1,3} .*", lambda m: click.style(m[0], bold=True), text)
