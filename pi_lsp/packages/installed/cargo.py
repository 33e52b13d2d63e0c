"""Cargo: a crate at its locked version, unpacked in the registry, checked out, or vendored."""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import tomli

from pi_lsp.packages.installed.package import (
    InstalledPackage,
    PackageSearch,
    files_below,
    names_in,
    resolved,
    text_of,
)
from pi_lsp.packages.names import name_key

_KINDS = ("dependencies", "dev-dependencies", "build-dependencies")
_SERIES = re.compile(r"[\^~= ]*((?:0\.)?\d+)")


def find(library: str, where: PackageSearch) -> Iterator[InstalledPackage]:
    """`library` may be a path, such as `tokio_util::codec`. Direct dependencies come first."""
    wanted, series = _renamed(name_key(library.partition("::")[0]), where)
    home = resolved(where.settings.cargo_home or Path.home() / ".cargo")
    for folder in where.folders:
        lock = folder / "Cargo.lock"
        crates = [it for it in _listed(_toml(lock), "package") if _is_crate(it)]
        members = [crate for crate in crates if "source" not in crate]
        direct = {
            " ".join(str(it).split()[:2])
            for member in members
            for it in _listed(member, "dependencies")
        }
        named = [it for it in reversed(crates) if name_key(it["name"]) == wanted and "source" in it]
        named = [it for it in named if f"{it['version']}.".startswith(series)]
        for crate in sorted(named, key=lambda it: f"{it['name']} {it['version']}" not in direct):
            if source := next(_copies(crate, folder, home), None):
                files = partial(files_below, source)
                yield InstalledPackage(
                    "cargo", crate["name"], crate["version"], source, lock, files
                )


def _renamed(key: str, where: PackageSearch) -> tuple[str, str]:
    """The crate behind `old = { package = "rand", version = "0.7" }`, and its series: `0.7.`."""
    for folder in where.folders:
        for name, entry in _dependencies(_toml(folder / "Cargo.toml")):
            if name_key(name) == key and isinstance(entry, dict) and "package" in entry:
                series = _SERIES.match(str(entry.get("version")))
                return name_key(str(entry["package"])), f"{series[1]}." if series else ""
    return key, ""


def _dependencies(manifest: dict[str, Any]) -> Iterator[tuple[str, object]]:
    for owner in (manifest, manifest.get("workspace")):
        for kind in _KINDS:
            if isinstance(owner, dict) and isinstance(table := owner.get(kind), dict):
                yield from table.items()


def _toml(file: Path) -> dict[str, Any]:
    try:
        return tomli.loads(text_of(file))
    except (ValueError, RecursionError):
        return {}


def _listed(table: dict[str, Any], key: str) -> list[Any]:
    return value if isinstance(value := table.get(key), list) else []


def _is_crate(entry: object) -> bool:
    match entry:
        case {"name": str(name), "version": str(version)}:
            return bool(re.fullmatch(r"[\w-]+ \d[\w.+-]*", f"{name} {version}"))
    return False


def _copies(crate: dict[str, Any], project: Path, home: Path) -> Iterator[Path]:
    name, version = crate["name"], crate["version"]
    registries = resolved(home / "registry/src")
    places = [project / "vendor" / f"{name}-{version}", project / "vendor" / name]
    if commit := re.fullmatch(r"git\+.*#([0-9a-f]{7})[0-9a-f]*", str(crate["source"])):
        checkouts = home.glob(f"git/checkouts/*/{commit[1]}*")
        places += [it.parent for root in checkouts for it in sorted(root.rglob("Cargo.toml"))]
    else:
        places += [registries / it / f"{name}-{version}" for it in names_in(registries)]
    for place in places:
        if resolved(place) != place:  # a link that the repository ships may lead anywhere
            continue
        match _toml(place / "Cargo.toml"):
            # In a checkout, the version may be the workspace's.
            case {"package": {"name": its_name, "version": its_version}} if its_name == name:
                if its_version == version or isinstance(its_version, dict):
                    yield place
