"""Finds old text in one file, and makes the changes that replace it. Knows no patch format."""

from pi_lsp.edit.matching.landing import Landing as Landing, replace_rows as replace_rows
from pi_lsp.edit.matching.placing import (
    Patch as Patch,
    as_given as as_given,
    combine as combine,
    edit_file as edit_file,
    holds as holds,
    locate as locate,
    match_pairs as match_pairs,
    search as search,
)
from pi_lsp.edit.matching.refusals import (
    AlreadyApplied as AlreadyApplied,
    Ambiguous as Ambiguous,
    NoMatch as NoMatch,
)
from pi_lsp.edit.matching.target import EditTarget as EditTarget
