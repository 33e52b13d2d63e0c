"""`pi-lsp serve` and `pi-lsp mcp`."""

import asyncio
import logging
import os
import sys
from typing import BinaryIO

import click

import pi_lsp.lsp
import pi_lsp.mcp
from pi_lsp.cli.options import chosen_root, examples, root_option


@click.command(epilog=examples("pi-lsp serve"))
@click.option(
    "--stdio", is_flag=True, help="Accepted for clients that send it; the only transport."
)
def serve(stdio: bool) -> None:
    """Run the language server on standard input and output. Logs go to standard error."""
    _log_to_stderr()
    channel = _take_stdio()
    pi_lsp.lsp.run(*channel)


@click.command(params=[root_option()], epilog=examples("claude mcp add pi-lsp -- pi-lsp mcp"))
def mcp(**_: object) -> None:
    """Run the MCP server on standard input and output. Logs go to standard error."""
    _log_to_stderr()
    asyncio.run(pi_lsp.mcp.serve(chosen_root()))


def _take_stdio() -> tuple[BinaryIO, BinaryIO]:
    """Private copies of both streams, so that no `print` or child process can touch the channel."""
    channel = open(os.dup(0), "rb"), open(os.dup(1), "wb")  # noqa: SIM115
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    return channel


def _log_to_stderr() -> None:
    logging.basicConfig(stream=sys.stderr, format="pi-lsp %(levelname)s %(name)s: %(message)s")
