"""From a library's name to the copy that the project has installed, or to why there is none."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from pi_lsp import system
from pi_lsp.config import Settings
from pi_lsp.errors import Refusal
from pi_lsp.packages.installed import cargo, go, npm, python
from pi_lsp.packages.installed.package import InstalledPackage, PackageSearch
from pi_lsp.packages.names import name_key, split_version
from pi_lsp.syntax import Ecosystem, language_of
from pi_lsp.text import shorten
from pi_lsp.workspace import Snapshot, find_repository

_FOLDERS = 100
# Only this shape is taken, so a package cannot put its prose in a message or a prompt.
_NAME_AND_VERSION = re.compile(r"@?[\w./~-]{1,214}(?: [\w.+!-]{1,80})?", re.ASCII)


class _Finder(NamedTuple):
    find: Callable[[str, PackageSearch], Iterator[InstalledPackage]]
    manifests: tuple[str, ...]
    """The files that mark a folder as a project of this kind."""
    cure: str


_FINDERS: dict[Ecosystem, _Finder] = {
    "python": _Finder(
        python.find,
        ("pyproject.toml", "requirements.txt", "setup.py", "Pipfile", "environment.yml"),
        "For Python, install it in .venv (`pip install`), or set VIRTUAL_ENV or CONDA_PREFIX.",
    ),
    "npm": _Finder(npm.find, ("package.json",), "For npm, run `npm install`."),
    "cargo": _Finder(cargo.find, ("Cargo.toml",), "For Cargo, add it and run `cargo fetch`."),
    "go": _Finder(go.find, ("go.mod",), "For Go, require it and run `go mod download`."),
}
_MARKS = {name: ecosystem for ecosystem, it in _FINDERS.items() for name in it.manifests}


class InstalledPackages:
    """What a workspace has installed, as seen from the path `near`. It reads the disk."""

    def __init__(self, snapshot: Snapshot, settings: Settings, near: str | None = None) -> None:
        self._root = snapshot.root
        parts = (path.rpartition("/") for path in snapshot.paths())
        manifests = [(folder, _MARKS[name]) for folder, _, name in parts if name in _MARKS]
        below = sorted({folder for folder, _ in manifests}, key=lambda it: (it.count("/"), it))
        start, top = self._root / (near or ""), find_repository(self._root) or self._root
        above = [it for it in (start, *start.parents) if it.is_relative_to(top)]
        folders = dict.fromkeys([*above, *(self._root / folder for folder in below[:_FOLDERS])])
        self._where = PackageSearch([*folders], settings)

        language = language_of(near or "")
        self._only = language.ecosystem if language else None
        self._used = {ecosystem for _, ecosystem in manifests}

    def named(self, library: str) -> list[InstalledPackage]:
        """Every version, likeliest first. `library` is a package's name or an import's."""
        name = library.strip()
        packages = dict.fromkeys(
            package
            for ecosystem, finder in _FINDERS.items()
            if self._only in (None, ecosystem)
            for package in finder.find(name, self._where)
            if _NAME_AND_VERSION.fullmatch(str(package))
        )
        return sorted(
            packages,
            key=lambda it: (it.ecosystem not in self._used, name_key(it.name) != name_key(name)),
        )

    def choose(self, library: str) -> tuple[InstalledPackage, list[str]]:
        """The package to read for `name` or `name@version`, and warnings; or a Refusal."""
        name, version = split_version(library)
        copies = self.named(name)
        if not copies:
            raise Refusal(f"{shorten(name, 100)} is not installed for this project. {self._cure()}")
        readable = [it for it in copies if it.list_files]
        if not readable:
            raise Refusal(self._why_not_read(copies[0]))
        fitting = [it for it in readable if not version or _is_in_series(it.version, version)]
        if not fitting:
            raise Refusal(
                f"{shorten(library, 100)} is not installed, but {_listed(readable)} is."
                " Install that version, or give the name alone."
            )
        chosen = fitting[0]
        others = [it for it in fitting if str(it) != str(chosen)]
        also = f"This is {chosen}. The project also has {_listed(others)}: ask for name@version."
        return chosen, [also] if others else []

    def _cure(self) -> str:
        ecosystems = {self._only} if self._only else self._used or set(_FINDERS)
        cures = " ".join(it.cure for name, it in _FINDERS.items() if name in ecosystems)
        return f"Check its name. {cures}"

    def _why_not_read(self, package: InstalledPackage) -> str:
        """For a package that is a link to a working copy."""
        folder = system.real_path(package.folder)
        cause = f"{package.name} is not an installed copy, but a link to"
        if not folder.is_relative_to(self._root):
            return f"{cause} {shorten(str(folder))}. Open that folder to search it."
        inner = folder.relative_to(self._root).as_posix()
        if inner == ".":
            return f"{cause} this project. Leave out `library`."
        return f"{cause} {inner} in this project. Give that as `directory`, not `library`."


def _is_in_series(version: str, wanted: str) -> bool:
    return f"{version}.".startswith(f"{wanted}.")


def _listed(packages: list[InstalledPackage]) -> str:
    return ", ".join(dict.fromkeys(map(str, packages)))
