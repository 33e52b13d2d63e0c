"""Files: which there are, what they hold (buffers over disk), and which may be read or written.

Features never open workspace files themselves. This package knows no protocol and no language.
"""

from pi_lsp.workspace.buffers import Buffers
from pi_lsp.workspace.listing import Listing, Stamp
from pi_lsp.workspace.roots import find_repository, root_key
from pi_lsp.workspace.snapshot import Snapshot
from pi_lsp.workspace.workspace import Workspace

__all__ = ["Buffers", "Listing", "Snapshot", "Stamp", "Workspace", "find_repository", "root_key"]
