"""`pi-lsp serve` and `pi-lsp mcp`."""

import logging
import os
import sys
from typing import BinaryIO

import click

import pi_lsp.lsp
import pi_lsp.mcp
from pi_lsp import system
from pi_lsp.cli.options import chosen_root, examples, given_root, root_option


@click.command(epilog=examples("pi-lsp serve"))
@click.option(
    "--stdio", is_flag=True, help="Accepted for clients that send it; the only transport."
)
def serve(stdio: bool) -> None:
    """Run the language server on standard input and output. Logs go to standard error."""
    _prepare()
    channel = _take_stdio()
    pi_lsp.lsp.run(*channel)


@click.command(
    params=[root_option()],
    epilog=examples("claude mcp add pi-lsp -- pi-lsp mcp", "pi-lsp mcp --tools explore read edit"),
)
@click.option(
    "--tools", multiple=True, metavar="GROUP...", help="Offer only these groups. Default: all."
)
@click.argument("more_tools", nargs=-1, metavar="")
def mcp(tools: tuple[str, ...], more_tools: tuple[str, ...], **_: object) -> None:
    """Run the MCP server on standard input and output. Logs go to standard error.

    Without --root, it works in the root that the client names, if it names one.
    """
    if more_tools and not tools:
        raise click.UsageError(f"Put --tools before {more_tools[0]}.")
    _prepare()
    groups = " ".join([*tools, *more_tools]).replace(",", " ").split()
    pi_lsp.mcp.serve(chosen_root(), groups=groups, follow_client=given_root() is None)


def _take_stdio() -> tuple[BinaryIO, BinaryIO]:
    """Private copies of both streams, so that no `print` or child process can touch the channel."""
    channel = open(os.dup(0), "rb"), open(os.dup(1), "wb")  # noqa: SIM115
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    return channel


def _prepare() -> None:
    """For a long life in the background."""
    system.share_heaps()
    logging.basicConfig(stream=sys.stderr, format="pi-lsp %(levelname)s %(name)s: %(message)s")
