"""A model's work on a plan: asking questions, planning, and carrying out a step.

It loads the index and the agent, so commands reach it through this door, on a thread.
"""

from typing import TYPE_CHECKING

from pi_lsp import lazy

if TYPE_CHECKING:
    from pi_lsp.plans.run import clarify as clarify, planner as planner, step as step
else:
    __getattr__ = lazy.exports(__name__)
