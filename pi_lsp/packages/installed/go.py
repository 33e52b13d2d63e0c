"""Go: a module at the version that `go.mod` requires, in `vendor` or in the module cache."""

import os
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from pi_lsp import system
from pi_lsp.config import Settings
from pi_lsp.packages.installed.package import (
    InstalledPackage,
    PackageSearch,
    files_below,
    text_of,
)
from pi_lsp.packages.names import short_name
from pi_lsp.syntax import read_go_mod

_MODULE_AT_VERSION = re.compile(r"\w[\w.~-]*(?:/\w[\w.~-]*)*@v\d[\w.+-]*")
_PLACEHOLDER = "-00010101000000-000000000000"


class GoModule(NamedTuple):
    """A requirement, after any `replace`."""

    imported_as: str
    source: str
    """The module that holds the code, or a folder."""
    version: str | None
    """None for a folder."""


def required_modules(go_mod: str) -> list[GoModule]:
    """Direct requirements first."""
    written = read_go_mod(go_mod)
    replaced = {(it.path, it.version): (it.new_path, it.new_version) for it in written.replaces}
    modules = []
    for path, version, _ in sorted(written.requires, key=lambda it: it.indirect):
        own = (path, None if version.endswith(_PLACEHOLDER) else version)
        source = replaced.get((path, version)) or replaced.get((path, None)) or own
        modules.append(GoModule(path, *source))
    return modules


def find(library: str, where: PackageSearch) -> Iterator[InstalledPackage]:
    """`library` is a module, a package in one, or what people call it."""
    for folder in where.folders:
        record = folder / "go.mod"
        modules = required_modules(text_of(record))
        if (module := _named(library, modules)) is None:
            continue
        if module.version is None:
            is_safe = not system.is_unsafe_spelling(module.source, folder)
            if module.source != module.imported_as and is_safe:
                own = system.real_path(folder / module.source)
                yield InstalledPackage("go", module.imported_as, "", own, record)
        elif source := _vendored(module, folder) or _cached(module, where.settings):
            prefix = f"{module.imported_as}/"
            inner = [it.imported_as for it in modules if it.imported_as.startswith(prefix)]
            files = partial(_files, source, tuple(f"{it.removeprefix(prefix)}/" for it in inner))
            version = module.version.removeprefix("v").removesuffix("+incompatible")
            yield InstalledPackage("go", module.source, version, source, record, files)


def _named(library: str, modules: list[GoModule]) -> GoModule | None:
    holders = [it for it in modules if f"{library}/".startswith(f"{it.imported_as}/")]
    if holders:
        return max(holders, key=lambda it: len(it.imported_as))
    nickname = None if "/" in library else short_name(library)
    named = (it for it in modules if it.source == library or short_name(it.imported_as) == nickname)
    return next(named, None)


def _vendored(module: GoModule, project: Path) -> Path | None:
    """Its folder in `vendor`, if `modules.txt` says that this version was copied there."""
    source = project / "vendor" / module.imported_as
    headers = re.findall(r"(?m)^# (.+)", text_of(project / "vendor/modules.txt"))
    copied = [(words[0], words[-1]) for words in map(str.split, headers) if words]
    is_current = (module.imported_as, module.version) in copied
    is_real = system.real_path(source) == source and os.path.isdir(source)
    return source if is_current and is_real else None


def _cached(module: GoModule, settings: Settings) -> Path | None:
    name = f"{module.source}@{module.version}"
    if not _MODULE_AT_VERSION.fullmatch(name):
        return None
    source = _module_cache(settings) / re.sub("[A-Z]", lambda it: f"!{it[0].lower()}", name)
    return system.real_path(source) if os.path.isdir(source) else None


def _module_cache(settings: Settings) -> Path:
    """By the environment, else by what `go env -w` has saved, else the default."""
    saved_file = system.go_config_dir() / "env"
    saved = dict(re.findall(r"(?m)^(\w+)=([^\r\n]+)", text_of(saved_file)))
    if cache := settings.go_mod_cache or saved.get("GOMODCACHE"):
        return Path(cache)
    go_path = settings.go_path or saved.get("GOPATH") or str(Path.home() / "go")
    return Path(go_path.split(os.pathsep)[0]) / "pkg/mod"


def _files(source: Path, other_modules: tuple[str, ...]) -> list[str]:
    """In `vendor`, one module's folder may hold others."""
    return [path for path in files_below(source) if not path.startswith(other_modules)]
