"""npm: a package in `node_modules`, behind any link, with its declarations from `@types`."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from pi_lsp import system
from pi_lsp.packages.installed.package import (
    InstalledPackage,
    PackageSearch,
    files_below,
    json_of,
    names_in,
)

_NAME = re.compile(r"(?:npm:)?((?:@\w[\w.-]*/)?\w[\w.-]*)(?:/.*)?")


def find(library: str, where: PackageSearch) -> Iterator[InstalledPackage]:
    """`library` may be an import, such as `next/router`, or a name in prose, such as Next.js."""
    written = _NAME.fullmatch(library)
    if written is None:
        return
    lower = written[1].lower()
    stores = [it / "node_modules" for it in where.folders if os.path.isdir(it / "node_modules")]
    for name in dict.fromkeys([written[1], lower, lower.removesuffix(".js")]):
        if packages := [*_direct(name, stores)] or [*_indirect(name, stores)]:
            yield from packages
            return


def _direct(name: str, stores: list[Path]) -> Iterator[InstalledPackage]:
    types_name = "@types/" + name.removeprefix("@").replace("/", "__")
    declarations = {store: it for store in stores if (it := _package(store / types_name))}
    packages = {store: it for store in stores if (it := _package(store / name))}
    for store, package in packages.items():
        visible = [it for it in declarations if store.is_relative_to(it.parent)]
        nearest = max(visible, key=lambda it: len(it.parts), default=None)
        yield _with_types(package, declarations[nearest]) if nearest else package
    if not packages:
        yield from declarations.values()


def _indirect(name: str, stores: list[Path]) -> Iterator[InstalledPackage]:
    """pnpm and Bun keep the packages that only other packages need out of sight."""
    prefix = f"{name.replace('/', '+')}@"
    for hidden in (store / tool for store in stores for tool in (".pnpm", ".bun")):
        for entry in reversed(names_in(hidden)):
            if entry.startswith(prefix):
                yield from filter(None, [_package(hidden / entry / "node_modules" / name)])


def _package(location: Path) -> InstalledPackage | None:
    folder, record = system.real_path(location), location / "package.json"
    manifest = json_of(folder / "package.json")
    if not isinstance(manifest, dict):
        return None
    name, version = str(manifest.get("name") or location.name), str(manifest.get("version") or "")
    store = folder.parent.parent if folder.parent.name.startswith("@") else folder.parent
    if store.name != "node_modules":  # a workspace's member, or `npm link`
        return InstalledPackage("npm", name, version, folder, record)
    return InstalledPackage("npm", name, version, folder, record, partial(files_below, folder))


def _with_types(package: InstalledPackage, types: InstalledPackage) -> InstalledPackage:
    """One package with the files of both, if a folder within `node_modules` holds them both."""
    if not (package.list_files and types.list_files):
        return package
    shared = next((it for it in package.folder.parents if it in types.folder.parents), None)
    if shared is None or "node_modules" not in shared.parts:
        return package
    prefixes = [f"{it.folder.relative_to(shared).as_posix()}/" for it in (package, types)]

    def list_files() -> list[str]:
        return [path for prefix in prefixes for path in files_below(shared, prefix)]

    return replace(package, folder=shared, list_files=list_files)
