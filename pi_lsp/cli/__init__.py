"""The `pi-lsp` program. It translates a shell's words into commands, and their results back."""

from typing import TYPE_CHECKING

from pi_lsp import lazy

if TYPE_CHECKING:
    from pi_lsp.cli import (
        doctor as doctor,
        generated as generated,
        index as index,
        servers as servers,
        setup as setup,
    )
    from pi_lsp.cli.highlighting import highlighted as highlighted
    from pi_lsp.cli.progress import progress_bar as progress_bar
    from pi_lsp.cli.startup import main as main
    from pi_lsp.cli.toplevel import program as program
else:
    __getattr__ = lazy.exports(__name__)
