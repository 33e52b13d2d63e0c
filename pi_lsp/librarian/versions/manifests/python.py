"""Python's manifests and lock files."""

import configparser
import json
import re
from collections.abc import Iterable, Iterator, Mapping

import tomli

from pi_lsp.librarian.versions.manifests.dependency import Dependency, field, rows, table
from pi_lsp.librarian.versions.ranges import pinned_by, version_in

_REQUIREMENT = re.compile(r"\s*+([A-Za-z0-9][\w.-]*+)\s*+(?:\[[^\]]*+\])?\s*+\(?([^;#\\)]*+)")


def requirements(text: str) -> Iterator[Dependency]:
    return _entries(text.replace("\\\n", " ").split("\n"))


def pyproject(text: str) -> Iterator[Dependency]:
    data = tomli.loads(text)
    yield from _entries(rows(data, "project", "dependencies"))
    yield from _entries(rows(data, "tool", "uv", "dev-dependencies"))
    for groups in (
        table(data, "project", "optional-dependencies"),
        table(data, "dependency-groups"),
        table(data, "tool", "pdm", "dev-dependencies"),
    ):
        for group in groups:
            yield from _entries(rows(groups, group))
    poetry = table(data, "tool", "poetry")
    for owner in (poetry, *table(poetry, "group").values()):
        yield from _by_name(table(owner, "dependencies"))
    yield from _by_name(table(poetry, "dev-dependencies"))


def pipfile(text: str) -> Iterator[Dependency]:
    data = tomli.loads(text)
    return _by_name(table(data, "dev-packages") | table(data, "packages"))


def setup_cfg(text: str) -> Iterator[Dependency]:
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    try:
        parser.read_string(text)
    except configparser.Error as error:
        raise ValueError("it is not in INI form") from error
    sections = {name: dict(section) for name, section in parser.items()}
    required = table(sections, "options").get("install_requires", "")
    return requirements("\n".join([required, *table(sections, "options.extras_require").values()]))


def setup_py(text: str) -> Iterator[Dependency]:
    """The file is never run, so only strings that hold a name and a version are seen."""
    return _entries(re.findall(r"""["']([\w.-]++(?:\[[\w, -]*+\])? *+[=~><!]=?[^"'\n]*+)""", text))


def conda(text: str) -> Iterator[Dependency]:
    """In `numpy=1.26`, one sign stands for any 1.26 release."""
    items = re.findall(r"""(?m)^ *+- ++["']?(?:[\w-]++::)?([\w.-]++ *+[=~><!][^"'\n]*+)""", text)
    return _entries(
        re.sub(r"^([\w.-]+ *)=(\d+(?:\.\d+)?)(?![.\w])", r"\1==\2.*", it) for it in items
    )


def toml_lock(text: str) -> Iterator[Dependency]:
    """uv's, Poetry's, PDM's and the standard one."""
    data = tomli.loads(text)
    for package in rows(data, "package") + rows(data, "packages"):
        own = {"editable", "virtual"} & table(package, "source").keys()
        if isinstance(name := field(package, "name"), str) and not own:
            yield Dependency(name, version_in(field(package, "version")))


def pipfile_lock(text: str) -> Iterator[Dependency]:
    data = json.loads(text)
    return _by_name(table(data, "develop") | table(data, "default"))


def _entries(lines: Iterable[object]) -> Iterator[Dependency]:
    for line in lines:
        if isinstance(line, str) and (match := _REQUIREMENT.match(line)):
            name, spec = match.groups()
            if not spec.strip() or spec[0] in "=~<>!@":
                yield Dependency(name, *pinned_by(spec))


def _by_name(dependencies: Mapping[str, object]) -> Iterator[Dependency]:
    for name, value in dependencies.items():
        first = rows(value)[0] if rows(value) else value  # Poetry allows one for each platform
        spec = field(first, "version") or value
        if name != "python":
            yield Dependency(name, *pinned_by(spec))
