"""Project rules: which govern a path, what their checks find, and what is wrong with a rule file.

`loading` turns files into rules, `scope` says which paths a rule governs, `checks` runs what a
program can judge, and `review` asks a model about the rest. `RuleBook` is the way in for other
features. Nothing here knows a protocol or a front end.
"""

from typing import TYPE_CHECKING

from pi_lsp import lazy

if TYPE_CHECKING:
    from pi_lsp.rules import assists as assists, commands as commands
    from pi_lsp.rules.book import (
        Briefer as Briefer,
        RuleBook,
    )
else:
    __getattr__ = lazy.exports(__name__)

__all__ = ["RuleBook"]

COMMANDS = (
    "pi.rules.list",
    "pi.rules.check",
    "pi.rules.review",
    "pi.rules.draft",
    "pi.rules.accept",
)
