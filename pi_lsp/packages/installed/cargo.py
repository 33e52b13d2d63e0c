"""Cargo: a crate at its locked version, unpacked in the registry, checked out, or vendored."""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import tomli

from pi_lsp import system
from pi_lsp.packages.installed.package import (
    InstalledPackage,
    PackageSearch,
    files_below,
    names_in,
    text_of,
)
from pi_lsp.packages.names import name_key

_KINDS = ("dependencies", "dev-dependencies", "build-dependencies")
_SERIES = re.compile(r"[\^~= ]*((?:0\.)?\d+)")


class DeclaredCrate(NamedTuple):
    """A dependency, as a manifest asks for it."""

    name: str
    requirement: str
    alias: str | None
    """What the code calls it, if that is another name."""


def find(library: str, where: PackageSearch) -> Iterator[InstalledPackage]:
    """`library` may be a path, such as `tokio_util::codec`. Direct dependencies come first."""
    wanted, series = _renamed(name_key(library.partition("::")[0]), where)
    home = system.real_path(where.settings.cargo_home or Path.home() / ".cargo")
    for folder in where.folders:
        lock = folder / "Cargo.lock"
        crates = [it for it in _array(_toml(lock), "package") if _is_crate(it)]
        members = [crate for crate in crates if "source" not in crate]
        direct = {
            " ".join(str(it).split()[:2])
            for member in members
            for it in _array(member, "dependencies")
        }
        named = [it for it in reversed(crates) if name_key(it["name"]) == wanted and "source" in it]
        named = [it for it in named if f"{it['version']}.".startswith(series)]
        for crate in sorted(named, key=lambda it: f"{it['name']} {it['version']}" not in direct):
            if source := next(_copies(crate, folder, home), None):
                files = partial(files_below, source)
                yield InstalledPackage(
                    "cargo", crate["name"], crate["version"], source, lock, files
                )


def declared_crates(manifest: dict[str, Any]) -> Iterator[DeclaredCrate]:
    """From every table of dependencies in a `Cargo.toml`: its own, a target's, a workspace's."""
    for owner in (manifest, *_table(manifest, "target").values(), manifest.get("workspace")):
        for kind in _KINDS:
            for name, entry in _table(owner, kind).items():
                fields = entry if isinstance(entry, dict) else {"version": entry}
                package, requirement = fields.get("package"), str(fields.get("version", ""))
                yield DeclaredCrate(str(package or name), requirement, name if package else None)


def _renamed(key: str, where: PackageSearch) -> tuple[str, str]:
    """The crate behind `old = { package = "rand", version = "0.7" }`, and its series: `0.7.`."""
    for folder in where.folders:
        for name, requirement, alias in declared_crates(_toml(folder / "Cargo.toml")):
            if alias and name_key(alias) == key:
                series = _SERIES.match(requirement)
                return name_key(name), f"{series[1]}." if series else ""
    return key, ""


def _table(owner: object, key: str) -> dict[str, Any]:
    return value if isinstance(owner, dict) and isinstance(value := owner.get(key), dict) else {}


def _toml(file: Path) -> dict[str, Any]:
    try:
        return tomli.loads(text_of(file))
    except (ValueError, RecursionError):
        return {}


def _array(table: dict[str, Any], key: str) -> list[Any]:
    return value if isinstance(value := table.get(key), list) else []


def _is_crate(entry: object) -> bool:
    match entry:
        case {"name": str(name), "version": str(version)}:
            return bool(re.fullmatch(r"[\w-]+ \d[\w.+-]*", f"{name} {version}"))
    return False


def _copies(crate: dict[str, Any], project: Path, home: Path) -> Iterator[Path]:
    """The folders that hold a locked crate's source."""
    name, version = crate["name"], crate["version"]
    registries = system.real_path(home / "registry/src")
    places = [project / "vendor" / f"{name}-{version}", project / "vendor" / name]
    if commit := re.fullmatch(r"git\+.*#([0-9a-f]{7})[0-9a-f]*", str(crate["source"])):
        checkouts = home.glob(f"git/checkouts/*/{commit[1]}*")
        places += [it.parent for root in checkouts for it in sorted(root.rglob("Cargo.toml"))]
    else:
        places += [registries / it / f"{name}-{version}" for it in names_in(registries)]
    for place in places:
        if system.real_path(place) != place:  # a link that the repository ships may lead anywhere
            continue
        match _toml(place / "Cargo.toml"):
            # In a checkout, the version may be the workspace's.
            case {"package": {"name": its_name, "version": its_version}} if its_name == name:
                if its_version == version or isinstance(its_version, dict):
                    yield place
