"""The one glob matcher: picomatch's syntax, in time that no pattern can blow up.

It matches a pattern against a whole POSIX path. Where a pattern may start is the caller's to say,
as by putting `**/` in front. Nothing here knows a rule, a workspace or a disk.
"""

from typing import TYPE_CHECKING

from pi_lsp import lazy

if TYPE_CHECKING:
    from pi_lsp.globs.glob import BadGlob as BadGlob, Glob as Glob, split_negation as split_negation
    from pi_lsp.globs.matcher import Subject as Subject, TooCostly as TooCostly
else:
    __getattr__ = lazy.exports(__name__)
