"""Research outside the repository: installed packages, Context7, the web and the wiki.

`research` leads a question through. `versions` finds the library and its version, `sources` asks
each source and records what it returned, and `passages` quotes the best when no model answers.

Its model is given no workspace file and no tool that writes. Of the workspace, only the names
and versions of dependencies are read, and the installed copy of the one that is asked about.
"""

from typing import TYPE_CHECKING

from pi_lsp import lazy

if TYPE_CHECKING:
    from pi_lsp.librarian import assists as assists, commands as commands
    from pi_lsp.librarian.records import Question as Question
    from pi_lsp.librarian.research import research_question as research_question
else:
    __getattr__ = lazy.exports(__name__)

COMMANDS = ("pi.librarian",)
