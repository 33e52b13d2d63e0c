"""The wiki's commands."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from pi_lsp import limits, providers
from pi_lsp.app import without_footer
from pi_lsp.commands import Context, Effect, NoArgs, Result, arg, command
from pi_lsp.markdown import fenced
from pi_lsp.text import FileDiff, cite, counted
from pi_lsp.usage import Usage
from pi_lsp.wiki import search as searching, stash as stashing, vault as pages
from pi_lsp.wiki.records import LintCheck, LintFinding, PageHit
from pi_lsp.wiki.wiki import wiki_of

_STASH_CHARS = 1_000_000
_FINDINGS_SHOWN = 200  # of each check


@dataclass(frozen=True)
class SearchArgs:
    query: str = arg("Keywords or a question.", minimum=1, maximum=limits.QUERY_CHARS)
    limit: int = arg("The most pages to give.", 5, minimum=1, maximum=1_000)


@dataclass(frozen=True)
class Pages(Result):
    pages: Sequence[PageHit]
    folder: str
    usage: Usage | None


def _render_pages(result: Pages) -> str:
    entries = (
        f"{number}. {cite(hit.path, hit.line)} {hit.title}\n   {hit.snippet}".rstrip()
        for number, hit in enumerate(result.pages, 1)
    )
    return "\n".join(entries) or "No page matches."


@command(
    "pi.wiki.search",
    effect=Effect.READ,
    render=_render_pages,
    examples=('pi-lsp wiki search "why retries need jitter"',),
    report=True,
    mcp=True,
    online=True,
    sends=lambda settings, _: bool(
        settings.cheap_model or settings.rerank_model or settings.embed_model not in (None, "local")
    ),
)
async def search(ctx: Context, args: SearchArgs) -> Pages:
    """Find the pages of the user's wiki that answer a question. It may find none."""
    search_wiki = await asyncio.to_thread(lambda: searching.search_wiki)
    results = await search_wiki(
        wiki_of(ctx.app),
        ctx.settings,
        ctx.meter,
        args.query,
        args.limit,
        progress=ctx.caller.progress,
    )
    return Pages(results.pages, str(results.folder), ctx.meter.spent(), warnings=results.warnings)


@dataclass(frozen=True)
class ReadPageArgs:
    page: str = arg("A page's path, name, title or alias.", minimum=1)
    line: int = arg("The line to start at, for a page that was cut short.", 1, minimum=1)


@dataclass(frozen=True)
class Page(Result):
    path: str
    text: str
    folder: str


def _render_page(page: Page) -> str:
    return page.text


@command(
    "pi.wiki.read",
    effect=Effect.READ,
    render=_render_page,
    examples=("pi-lsp wiki read retry-policy", "pi-lsp wiki read concepts/retry-policy.md"),
    report=True,
    mcp=True,
)
async def read(ctx: Context, args: ReadPageArgs) -> Page:
    """Read one page of the user's wiki."""

    def work() -> Page:
        vault = wiki_of(ctx.app).vault()
        page = pages.read_page(vault, args.page)
        limit = limits.PAGE_CHARS if ctx.caller.is_model else pages.READ_CHARS
        part = pages.excerpt(page.path, page.text, args.line, limit)
        cut = f"The page is cut at {limit:,} characters. Go on with `line` {part.next_line}."
        warnings = [cut] if part.next_line else []
        return Page(page.path, part.text, str(vault.layout.folder), warnings=warnings)

    return await asyncio.to_thread(work)


@dataclass(frozen=True)
class LintArgs:
    checks: tuple[LintCheck, ...] = arg("The checks to run. Default: all that suit the vault.", ())


@dataclass(frozen=True)
class LintReport(Result):
    findings: Sequence[LintFinding]
    pages: int
    folder: str


def _render_findings(result: LintReport) -> str:
    lines = [f"{counted(len(result.findings), 'finding')} in {counted(result.pages, 'page')}."]
    for check, group in groupby(result.findings, lambda finding: finding.check):
        findings = list(group)
        lines += ["", f"## {check} ({len(findings):,})", ""]
        lines += [f"- {cite(it.path, it.line)} {it.message}" for it in findings[:_FINDINGS_SHOWN]]
        if len(findings) > _FINDINGS_SHOWN:
            lines.append(f"- {len(findings) - _FINDINGS_SHOWN:,} more, which `--json` lists.")
    return "\n".join(lines)


@command(
    "pi.wiki.lint",
    effect=Effect.READ,
    render=_render_findings,
    examples=("pi-lsp wiki lint", "pi-lsp wiki lint broken-links orphans"),
    report=True,
    mcp=True,
    failed=lambda result: bool(result.findings),
)
async def lint(ctx: Context, args: LintArgs) -> LintReport:
    """Check the wiki's links, titles, file names and inbox, and find empty and orphan pages."""

    def work() -> LintReport:
        vault = wiki_of(ctx.app).vault()
        findings, warnings = pages.lint_vault(vault, args.checks)
        return LintReport(findings, len(vault.pages), str(vault.layout.folder), warnings=warnings)

    return await asyncio.to_thread(work)


@dataclass(frozen=True)
class StashArgs:
    text: str = arg(
        "What to keep. The CLI also reads it from stdin.",
        stdin_unless=(),
        minimum=1,
        maximum=_STASH_CHARS,
    )
    note: str = arg("What it is about, or what matters in it.", "", maximum=limits.QUERY_CHARS)
    origin: str = arg(
        "Where it comes from. Default: the workspace's name.", "", maximum=limits.QUERY_CHARS
    )


@dataclass(frozen=True)
class NewPage(Result):
    path: str
    title: str
    additions: Sequence[FileDiff]
    folder: str
    usage: Usage | None


def _render_new_page(result: NewPage) -> str:
    if not result.additions:
        return f"Stashed as {result.path}."
    targets = ", ".join(dict.fromkeys(addition.path for addition in result.additions))
    return (
        f"Stashed as {result.path}. Open it to review what it would add to {targets}.\n\n"
        + fenced("".join(addition.diff for addition in result.additions), "diff")
        + "\nNothing was added. To accept, use the page's code actions in an editor, or in a shell"
        + f" pipe that diff to `pi-lsp edit --root {result.folder}`."
    )


@command(
    "pi.wiki.stash",
    effect=Effect.NOTES,
    render=_render_new_page,
    examples=(
        'pi-lsp wiki stash "Retries need jitter." --note "Backoff"',
        'pi-lsp librarian "httpx timeouts" | pi-lsp wiki stash',
    ),
    mcp=True,
    online=True,
)
async def stash(ctx: Context, args: StashArgs) -> NewPage:
    """Save a text as a new wiki page, distilled by the model if there is one.

    The page always holds the text itself. No existing page is changed.
    """
    stash_text = await asyncio.to_thread(lambda: stashing.stash_text)
    text = await asyncio.to_thread(without_footer, ctx.project.root, args.text)
    clipping = stashing.Clipping(text, args.note, args.origin or ctx.project.root.name)
    new = await stash_text(wiki_of(ctx.app), ctx.settings, ctx.meter, clipping, ctx.caller.progress)
    usage = ctx.meter.spent()
    return NewPage(
        new.path, new.title, new.additions, str(new.folder), usage, warnings=new.warnings
    )


@dataclass(frozen=True)
class Downloaded(Result):
    folder: str


def _render_downloaded(result: Downloaded) -> str:
    return f"The model is in {result.folder}. `pi-lsp setup embeddings` turns it on."


@command(
    "pi.wiki.download",
    effect=Effect.NOTES,
    render=_render_downloaded,
    examples=("pi-lsp wiki download",),
    online=True,
)
async def download(ctx: Context, args: NoArgs) -> Downloaded:
    """Download the local embedding model (all-MiniLM-L6-v2, 23 MB) from Hugging Face."""
    ctx.caller.progress("Downloading all-MiniLM-L6-v2")
    return Downloaded(str(await asyncio.to_thread(lambda: providers.download())))
