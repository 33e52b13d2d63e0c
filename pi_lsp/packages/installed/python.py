"""Python: a distribution in an environment's site-packages, by its dist-info."""

import csv
import os
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from pi_lsp import system
from pi_lsp.packages.installed.package import (
    InstalledPackage,
    PackageSearch,
    files_below,
    json_of,
    names_in,
    text_of,
)
from pi_lsp.packages.names import name_key, python_forms

_INFO = re.compile(r"([^-]+)(?:-[^-]+)*\.(?:dist|egg)-info")
_SITE_PACKAGES = ("lib/*/site-packages", "Lib/site-packages")
_COMPILED = (".pyc", ".pth", ".so", ".pyd", ".dll", ".dylib", ".mo")


def find(library: str, where: PackageSearch) -> Iterator[InstalledPackage]:
    """By the distribution's name, else by that of a module that it installs."""
    for site in _sites(where):
        infos = {name_key(it[1]): site / it[0] for it in map(_INFO.fullmatch, names_in(site)) if it}
        if info := infos.get(name_key(library)) or _providing(library, infos):
            yield _package(info, infos)


def _sites(where: PackageSearch) -> Iterator[Path]:
    for environment in dict.fromkeys(_environments(where)):
        sites = [site for pattern in _SITE_PACKAGES for site in environment.glob(pattern)]
        # A link that a repository ships must not pass another folder off as site-packages.
        yield from sorted({it for it in map(system.real_path, sites) if it.name == "site-packages"})


def _environments(where: PackageSearch) -> Iterator[Path]:
    """The project's own, then the active one."""
    for folder in where.folders:
        yield from (folder / name for name in (".venv", "venv", ".pixi/envs/default"))
        for name in names_in(folder):
            if any(os.path.exists(folder / name / mark) for mark in ("pyvenv.cfg", "conda-meta")):
                yield folder / name
        yield from _named_by_conda_file(folder)
    yield from filter(None, [where.settings.virtual_env, where.settings.conda_prefix])


def _named_by_conda_file(folder: Path) -> Iterator[Path]:
    """Conda lists every environment that it has made in the user's home folder."""
    manifest = text_of(folder / "environment.yml") or text_of(folder / "environment.yaml")
    if name := re.search(r"""(?m)^name:[ \t]*["']?([\w.-]+)""", manifest):
        listed = text_of(Path.home() / ".conda/environments.txt").split("\n")
        yield from (it for it in (Path(line.strip()) for line in listed) if it.name == name[1])


def _providing(module: str, infos: dict[str, Path]) -> Path | None:
    """The dist-info that installed a module. `a.b.C` is tried as `a.b`, and then as `a`."""
    if not infos or not re.fullmatch(r"[\w.]+", module):
        return None
    site, parts = next(iter(infos.values())).parent, module.split(".")
    likely = [infos[form] for form in python_forms(module) if form in infos]
    while parts and not _is_module(site.joinpath(*parts)):
        parts.pop()
    if not parts:
        return likely[0] if likely else None
    path = "/".join(parts)
    owns = re.compile(rf"(?m)^{re.escape(path)}(?:/|\.py\b|$)")
    for info in dict.fromkeys([*likely, *infos.values()]):
        if owns.search(text_of(info / "RECORD") or text_of(info / "top_level.txt")):
            return info
    return likely[0] if likely else None


def _is_module(stem: Path) -> bool:
    return os.path.exists(stem) or os.path.exists(f"{stem}.py")


def _package(info: Path, infos: dict[str, Path]) -> InstalledPackage:
    record = info / ("METADATA" if info.suffix == ".dist-info" else "PKG-INFO")
    head = text_of(record).lstrip().partition("\n\n")[0]
    header = dict(re.findall(r"(?m)^(Name|Version): *(\S+)", head))
    name, _, rest = info.stem.partition("-")
    name, version = header.get("Name", name), header.get("Version", rest.partition("-")[0])
    if source := _editable_source(info):
        return InstalledPackage("python", name, version, source, record)
    stubs = [
        infos[it] for it in (f"types-{name_key(name)}", f"{name_key(name)}-stubs") if it in infos
    ]
    return InstalledPackage(
        "python", name, version, info.parent, record, partial(_files, record, [info, *stubs])
    )


def _editable_source(info: Path) -> Path | None:
    """The working copy behind `pip install -e`."""
    match json_of(info / "direct_url.json"):
        case {"dir_info": {"editable": True}, "url": str(url)}:
            return system.path_of_uri(url)
    return None


def _files(record: Path, infos: list[Path]) -> Iterator[str]:
    """The metadata, which holds the README, and the modules of the package and of its stubs."""
    yield f"{record.parent.name}/{record.name}"
    for info in infos:
        for path in _recorded(info) or _top_level(info):
            top, *rest = path.split("/")
            inside = top not in ("", "..") and ".." not in rest and not re.search(r"[\\:\0]", path)
            if inside and not _INFO.fullmatch(top) and not path.endswith(_COMPILED):
                yield path


def _recorded(info: Path) -> list[str]:
    try:
        return [row[0] for row in csv.reader(text_of(info / "RECORD").split("\n")) if row]
    except csv.Error:
        return []


def _top_level(info: Path) -> list[str]:
    """Conda, Debian and old tools may leave no record of the files."""
    modules = text_of(info / "top_level.txt").split() or [info.stem.partition("-")[0].lower()]
    return [
        path
        for module in filter(str.isidentifier, modules)
        for path in (f"{module}.py", *files_below(info.parent, f"{module}/"))
    ]
