"""All that differs between Linux, macOS and Windows. No other package asks which it is on.

Where a function has two forms, the first has the docstring for both.
"""

from typing import TYPE_CHECKING

from pi_lsp import lazy

if TYPE_CHECKING:
    from pi_lsp.system import channel as channel
    from pi_lsp.system.children import ChildProcess as ChildProcess
    from pi_lsp.system.events import FileEvents as FileEvents
    from pi_lsp.system.files import (
        copy_permissions as copy_permissions,
        locked as locked,
        map_file as map_file,
        open_unlinked as open_unlinked,
        release_pages as release_pages,
        replace as replace,
    )
    from pi_lsp.system.folders import (
        cache_dir as cache_dir,
        config_files as config_files,
        config_home as config_home,
        go_config_dir as go_config_dir,
        helix_config_dir as helix_config_dir,
        neovim_config_dir as neovim_config_dir,
        state_dir as state_dir,
    )
    from pi_lsp.system.in_worker import processor_time as processor_time, settle_in as settle_in
    from pi_lsp.system.paths import (
        as_listed as as_listed,
        folded as folded,
        folds_case as folds_case,
        is_link as is_link,
        is_plain_folder as is_plain_folder,
        is_unsafe_spelling as is_unsafe_spelling,
        path_of_uri as path_of_uri,
        real_path as real_path,
    )
    from pi_lsp.system.programs import (
        find_program as find_program,
        on_termination as on_termination,
        process_exists as process_exists,
    )
    from pi_lsp.system.resources import (
        lower_thread_priority as lower_thread_priority,
        processors as processors,
        return_freed_memory as return_freed_memory,
        share_heaps as share_heaps,
    )
else:
    __getattr__ = lazy.exports(__name__)
