"""Project rules: which govern a path, what their checks find, and what is wrong with a rule file.

Plain records in and out; nothing here knows a protocol or a front end. Worker processes and the
CLI's help import this package, so YAML, RE2, tree-sitter and the model load on first use.
"""

from pi_lsp.rules.book import RuleBook

__all__ = ["RuleBook"]
