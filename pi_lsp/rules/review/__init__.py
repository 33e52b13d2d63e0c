"""What a model makes of a rule's prose. Only what can be verified is kept.

The model's client loads when a review starts.
"""

from typing import TYPE_CHECKING

from pi_lsp import lazy

if TYPE_CHECKING:
    from pi_lsp.rules.review.reviewer import Reviewer as Reviewer
else:
    __getattr__ = lazy.exports(__name__)
