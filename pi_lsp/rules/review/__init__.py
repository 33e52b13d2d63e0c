"""What a model makes of a rule's prose: findings, and drafts of checks.

Only what can be verified is kept. The model's client loads when it is first needed.
"""

from typing import TYPE_CHECKING

from pi_lsp import lazy

if TYPE_CHECKING:
    from pi_lsp.rules.review import drafts as drafts
    from pi_lsp.rules.review.drafter import Drafter as Drafter
    from pi_lsp.rules.review.reviewer import Reviewer as Reviewer
else:
    __getattr__ = lazy.exports(__name__)
