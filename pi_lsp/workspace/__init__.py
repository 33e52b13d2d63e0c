"""Files: which there are, what they hold (buffers over disk), and which may be read or written.

This package knows no protocol and no language.
"""

from typing import TYPE_CHECKING

from pi_lsp import lazy

if TYPE_CHECKING:
    from pi_lsp.workspace import git as git
    from pi_lsp.workspace.buffers import Buffers
    from pi_lsp.workspace.disk import (
        BinaryFile as BinaryFile,
        Entry as Entry,
        Stamp,
        decode_file as decode_file,
        is_binary as is_binary,
        read_bytes as read_bytes,
        stamp_of as stamp_of,
        strict_stamp_of as strict_stamp_of,
        walk as walk,
    )
    from pi_lsp.workspace.ignore import IgnoreRules as IgnoreRules
    from pi_lsp.workspace.listing import Listing, listing_of as listing_of
    from pi_lsp.workspace.processes import is_running as is_running
    from pi_lsp.workspace.roots import (
        confine as confine,
        find_repository,
        is_too_wide as is_too_wide,
        root_key,
        state_folder as state_folder,
        state_refusal as state_refusal,
    )
    from pi_lsp.workspace.secrets import is_secret as is_secret
    from pi_lsp.workspace.snapshot import Snapshot
    from pi_lsp.workspace.workspace import Workspace
    from pi_lsp.workspace.writes import (
        ChangedMeanwhile as ChangedMeanwhile,
        apply_to_disk as apply_to_disk,
        check_unchanged as check_unchanged,
        create_file as create_file,
        replace_file as replace_file,
    )
else:
    __getattr__ = lazy.exports(__name__)

__all__ = ["Buffers", "Listing", "Snapshot", "Stamp", "Workspace", "find_repository", "root_key"]
