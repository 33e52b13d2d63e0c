"""Finds old text in one file, and makes the changes that replace it. Knows no workspace.

`placing` leads one pair through: `find` gives its matches in a `target`, `repairs` retries a miss,
`hints` chooses between matches, and `landing` makes the changes. `combining` joins several pairs.
"""

from pi_lsp.edit.matching.combining import (
    Patch as Patch,
    combine as combine,
    edit_file as edit_file,
    locate_all as locate_all,
    match_pairs as match_pairs,
    settle as settle,
)
from pi_lsp.edit.matching.hints import named_place as named_place
from pi_lsp.edit.matching.landing import Landing as Landing, replace_rows as replace_rows
from pi_lsp.edit.matching.placing import (
    check_placeholders as check_placeholders,
    holds as holds,
    land_at_closest as land_at_closest,
    locate as locate,
    search as search,
)
from pi_lsp.edit.matching.refusals import (
    AlreadyAdded as AlreadyAdded,
    AlreadyApplied as AlreadyApplied,
    Ambiguous as Ambiguous,
    NoMatch as NoMatch,
)
from pi_lsp.edit.matching.target import EditTarget as EditTarget
