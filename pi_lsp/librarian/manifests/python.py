"""Python's manifests and lock files."""

import configparser
import json
import re
import tomllib
from collections.abc import Iterable, Iterator, Mapping

from pi_lsp.librarian.manifests.entry import Entry, table
from pi_lsp.librarian.versions import pinned_by, version_in
from pi_lsp.providers import dig, rows

_REQUIREMENT = re.compile(r"\s*+([A-Za-z0-9][\w.-]*+)\s*+(?:\[[^\]]*+\])?\s*+\(?([^;#\\)]*+)")


def requirements(text: str) -> Iterator[Entry]:
    return _entries(text.replace("\\\n", " ").split("\n"))


def pyproject(text: str) -> Iterator[Entry]:
    data = tomllib.loads(text)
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


def pipfile(text: str) -> Iterator[Entry]:
    data = tomllib.loads(text)
    return _by_name(table(data, "dev-packages") | table(data, "packages"))


def setup_cfg(text: str) -> Iterator[Entry]:
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    try:
        parser.read_string(text)
    except configparser.Error as error:
        raise ValueError("it is not in INI form") from error
    sections = {name: dict(section) for name, section in parser.items()}
    required = table(sections, "options").get("install_requires", "")
    return requirements("\n".join([required, *table(sections, "options.extras_require").values()]))


def setup_py(text: str) -> Iterator[Entry]:
    """The file is never run, so only strings that hold a name and a version are seen."""
    return _entries(re.findall(r"""["']([\w.-]++(?:\[[\w, -]*+\])? *+[=~><!]=?[^"'\n]*+)""", text))


def conda(text: str) -> Iterator[Entry]:
    """In `numpy=1.26`, one sign stands for any 1.26 release."""
    items = re.findall(r"""(?m)^ *+- ++["']?(?:[\w-]++::)?([\w.-]++ *+[=~><!][^"'\n]*+)""", text)
    return _entries(
        re.sub(r"^([\w.-]+ *)=(\d+(?:\.\d+)?)(?![.\w])", r"\1==\2.*", it) for it in items
    )


def toml_lock(text: str) -> Iterator[Entry]:
    """uv's, Poetry's, PDM's and the standard one."""
    data = tomllib.loads(text)
    for package in rows(data, "package") + rows(data, "packages"):
        own = {"editable", "virtual"} & table(package, "source").keys()
        if isinstance(name := dig(package, "name"), str) and not own:
            yield Entry(name, version_in(dig(package, "version")))


def pipfile_lock(text: str) -> Iterator[Entry]:
    data = json.loads(text)
    return _by_name(table(data, "develop") | table(data, "default"))


def _entries(lines: Iterable[object]) -> Iterator[Entry]:
    for line in lines:
        if isinstance(line, str) and (match := _REQUIREMENT.match(line)):
            name, spec = match.groups()
            if not spec.strip() or spec[0] in "=~<>!@":
                yield Entry(name, *pinned_by(spec))


def _by_name(dependencies: Mapping[str, object]) -> Iterator[Entry]:
    for name, value in dependencies.items():
        spec = dig(value, "version") or dig(value, 0, "version") or value
        if name != "python":
            yield Entry(name, *pinned_by(spec))
