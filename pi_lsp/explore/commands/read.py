"""`pi.read`."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace

from pi_lsp import limits, packages
from pi_lsp.commands import Context, Effect, Result, Row, Shell, arg, command
from pi_lsp.errors import Refusal
from pi_lsp.explore.commands.scope import LIBRARY_HELP, Scope
from pi_lsp.explore.hits import Place
from pi_lsp.explore.places.excerpts import masker_for
from pi_lsp.explore.places.lookup import PlaceReader
from pi_lsp.explore.places.render import as_markdown, as_rows

_NOTHING = "No definitions."


@dataclass(frozen=True)
class ReadArgs:
    target: str = arg(
        "A symbol such as `Oven.preheat`, a file, `path:line`, `path:first-last` or `path:symbol`.",
        location=True,
        rooted_by="library",
        minimum=1,
        maximum=limits.NAME_CHARS,
    )
    library: str | None = arg(LIBRARY_HELP, None, maximum=limits.NAME_CHARS)


@dataclass(frozen=True)
class ReadResult(Result):
    places: Sequence[Place]
    folder: str | None


def _report(result: ReadResult) -> str:
    return as_markdown(result.places, result.folder) or _NOTHING


def _screen(result: ReadResult) -> Sequence[str | Row]:
    rows = as_rows(result.places, result.folder)
    return [replace(row, is_excerpt=False) for row in rows] or [_NOTHING]


@command(
    "pi.read",
    effect=Effect.READ,
    render=_report,
    report=True,
    shell=Shell(_screen),
    mcp=True,
    brief=(
        "Read a whole definition. target: a symbol (Oven.preheat), path:line or path:first-last;"
        " a file gives its outline."
    ),
    advice="Use read to open one definition, not a whole file.",
    examples=("pi-lsp read Oven.preheat", "pi-lsp read src/oven.py:42", "pi-lsp read src/oven.py"),
)
async def read(ctx: Context, args: ReadArgs) -> ReadResult:
    """Read a whole definition, by its name or a line in it, or a file's outline.

    It sees unsaved text. A name with several definitions lists them.
    """
    return await asyncio.to_thread(_read_anywhere, ctx, args)


def _read_anywhere(ctx: Context, args: ReadArgs) -> ReadResult:
    try:
        return _read(ctx, args.target, args.library)
    except Refusal:
        # The rows of a search in a package, and a trace's frames, give its files' whole paths.
        if args.library or not (package := packages.package_of_path(args.target)):
            raise
    return _read(ctx, str(ctx.project.root / args.target), package.name)


def _read(ctx: Context, target: str, library: str | None) -> ReadResult:
    chars = limits.PAGE_CHARS if ctx.caller.is_model else None
    scope = Scope.of(ctx, library)
    lookup = PlaceReader(scope.snapshot, scope.index, masker_for(ctx), chars)
    places = lookup.places(target)
    return ReadResult(places, scope.folder, warnings=[*scope.warnings, *lookup.warnings])
