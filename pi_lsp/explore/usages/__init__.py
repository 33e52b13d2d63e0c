"""Who uses X, what derives from it and what a change to it reaches: by rules, not fitted weights.

`targets` finds X, `occurrences` and `worker` find its name, `uses` judges each occurrence with the
help of `codebase` and `receivers`, and `answer` orders the result.
"""

from typing import TYPE_CHECKING

from pi_lsp import lazy

if TYPE_CHECKING:
    from pi_lsp.explore.usages.answer import answer_usages as answer_usages
    from pi_lsp.explore.usages.question import usage_question as usage_question
else:
    __getattr__ = lazy.exports(__name__)
