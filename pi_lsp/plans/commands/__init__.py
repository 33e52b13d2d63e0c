"""The four groups of commands, each loaded on its own."""

from typing import TYPE_CHECKING

from pi_lsp import lazy

if TYPE_CHECKING:
    from pi_lsp.plans.commands import (
        clarify as clarify,
        kickoff as kickoff,
        plan as plan,
        todo as todo,
    )
else:
    __getattr__ = lazy.exports(__name__)
