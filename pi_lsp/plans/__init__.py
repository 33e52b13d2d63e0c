"""Plans, todos, kickoff points and clarifying questions.

`document` reads and changes their Markdown files, and `run` has a model ask questions, write a plan
or carry out a step. `commands` and `assists` are the ways in. Nothing here knows a front end.
"""

from typing import TYPE_CHECKING

from pi_lsp import lazy

if TYPE_CHECKING:
    from pi_lsp.plans import assists as assists, commands as commands
else:
    __getattr__ = lazy.exports(__name__)

COMMANDS = (
    "pi.plan.start",
    "pi.plan.show",
    "pi.plan.stop",
    "pi.plan.execute",
    "pi.todo.list",
    "pi.todo.add",
    "pi.todo.toggle",
    "pi.todo.edit",
    "pi.todo.remove",
    "pi.todo.clear",
    "pi.kickoff.list",
    "pi.kickoff.set",
    "pi.kickoff.go",
    "pi.kickoff.remove",
    "pi.clarify",
)
