"""Project rules: which govern a path, what their checks find, and what is wrong with a rule file.

Plain records in and out; nothing here knows a protocol or a front end. Worker processes and the
CLI's help import this package, so YAML, RE2, tree-sitter and the model load on first use.
"""

from typing import TYPE_CHECKING

from pi_lsp import lazy

if TYPE_CHECKING:
    from pi_lsp.rules import assists as assists, commands as commands
    from pi_lsp.rules.book import (
        RuleBook,
        as_markdown as as_markdown,
        fit_for_model as fit_for_model,
    )
    from pi_lsp.rules.explain import every_rule as every_rule, loading_warnings as loading_warnings
    from pi_lsp.rules.records import Source as Source
else:
    __getattr__ = lazy.exports(__name__)

__all__ = ["RuleBook"]

COMMANDS = ("pi.rules.list", "pi.rules.check", "pi.rules.review")
