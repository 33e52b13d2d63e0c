"""The packages that a project has installed: finding them, and opening one to search and read.

`finding` asks the finders in `installed`, `libraries` indexes what they found, `frames` knows a
package by a path, and `names` by its other names. No interpreter or package manager is run, and
nothing here knows a question or the network.
"""

from typing import TYPE_CHECKING

from pi_lsp import lazy

if TYPE_CHECKING:
    from pi_lsp.packages.finding import InstalledPackages as InstalledPackages
    from pi_lsp.packages.frames import package_of_path as package_of_path
    from pi_lsp.packages.installed.cargo import declared_crates as declared_crates
    from pi_lsp.packages.installed.go import required_modules as required_modules
    from pi_lsp.packages.installed.package import InstalledPackage as InstalledPackage
    from pi_lsp.packages.libraries import (
        OpenLibrary as OpenLibrary,
        open_library as open_library,
        open_package as open_package,
    )
    from pi_lsp.packages.names import (
        PYTHON_PACKAGES as PYTHON_PACKAGES,
        name_key as name_key,
        python_forms as python_forms,
        short_name as short_name,
        split_version as split_version,
    )
else:
    __getattr__ = lazy.exports(__name__)
