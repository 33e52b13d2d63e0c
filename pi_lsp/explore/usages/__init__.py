"""The answer to "who uses X", which has fixed steps instead of fitted weights."""

from typing import TYPE_CHECKING

from pi_lsp import lazy

if TYPE_CHECKING:
    from pi_lsp.explore.usages.users import rank_users as rank_users
else:
    __getattr__ = lazy.exports(__name__)
