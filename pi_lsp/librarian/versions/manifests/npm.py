"""package.json, and the lock files of npm, Yarn, pnpm and Bun."""

import json
import re
from collections.abc import Iterator

from pi_lsp.librarian.versions.manifests.dependency import Dependency, field, table
from pi_lsp.librarian.versions.ranges import numbers, pinned_by, version_in

_KINDS = ("dependencies", "devDependencies", "optionalDependencies", "peerDependencies")
_NAME = r"@?[^@\s\"']++"
_ALIAS = re.compile(rf"npm:({_NAME})@(.*)")
_YARN_BLOCK = re.compile(r"""^([^\s#].*):[ \t]*+\n++ ++version:? ++"?([^"\s]++)""", re.MULTILINE)
_YAML_PAIR = re.compile(r"""^( *+)["']?([^\s"':]++)["']?:(?: ++["']?([^\s"']*+)|$)""", re.MULTILINE)
_BUN_PACKAGE = re.compile(rf'^[ \t]*+"([^"\n]++)": *+\["({_NAME})@([^"]++)"', re.MULTILINE)


def package_json(text: str) -> Iterator[Dependency]:
    data = json.loads(text)
    for kind in _KINDS:
        for name, written in table(data, kind).items():
            renamed = _ALIAS.fullmatch(str(written))
            package, spec = renamed.groups() if renamed else (name, str(written))
            version, exact = pinned_by(spec)
            exact = exact and len(numbers(spec.lstrip("= "))) == 3  # "18" is a range
            yield Dependency(package, version, exact, alias=name if renamed else None, spec=spec)


def package_lock(text: str) -> Iterator[Dependency]:
    """Version 1 has only `dependencies`. A copy that another package keeps is not ours."""
    data = json.loads(text)
    hoisted = {f"node_modules/{name}": it for name, it in table(data, "dependencies").items()}
    for place, package in (table(data, "packages") or hoisted).items():
        user, separator, name = place.partition("node_modules/")
        if separator and "node_modules/" not in name:
            version = version_in(field(package, "version"))
            yield Dependency(str(field(package, "name") or name), version, user=user)


def yarn_lock(text: str) -> Iterator[Dependency]:
    """Yarn 1's own form, and the YAML of later ones."""
    for requests, version in _YARN_BLOCK.findall(text):
        for request in requests.replace('"', "").split(","):
            if match := re.fullmatch(rf"\s*({_NAME})@(?:npm:)?(?!workspace:)(.*)", request):
                name, spec = (re.fullmatch(rf"({_NAME})@(.*)", match[2]) or match).groups()
                yield Dependency(name, version_in(version), spec=spec)


def pnpm_lock(text: str) -> Iterator[Dependency]:
    """Formats 5 to 9, by their indentation: a YAML parser takes seconds over a large one."""
    keys: list[tuple[int, str]] = []
    for indent, name, value in _YAML_PAIR.findall(text):
        keys = [*(it for it in keys if it[0] < len(indent)), (len(indent), name)][:6]
        path = [name for _, name in keys]
        _, folder, *rest = path if path[0] == "importers" and path[1:] else ["", ".", *path]
        if value and len(rest) > 1 and rest[0] in _KINDS and rest[2:] in ([], ["version"]):
            resolved = re.split(r"\(|(?<=\d)_", value)[0]  # its peers follow
            renamed = re.fullmatch(rf"/?({_NAME})@(.*)", resolved)
            package, version = renamed.groups() if renamed else (rest[1], resolved)
            yield Dependency(
                package, version_in(version), user="" if folder == "." else f"{folder}/"
            )


def bun_lock(text: str) -> Iterator[Dependency]:
    """It is JSON with trailing commas, one package to a line.

    The key `api/ms` is the `ms` of the workspace member or the package that is named `api`.
    """
    packages = _BUN_PACKAGE.findall(text)
    users = {"": ""}
    for _, name, source in packages:
        if source.startswith("workspace:"):
            users[name] = f"{source.removeprefix('workspace:')}/"
    for place, name, version in packages:
        owner = place.removesuffix(name).removesuffix("/")
        yield Dependency(name, version_in(version), user=users.get(owner))
