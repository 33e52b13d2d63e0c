"""JavaScript and TypeScript: relative paths, tsconfig aliases and the workspace's own packages."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, lru_cache
from typing import Any, NamedTuple

from pi_lsp.index.imports.resolver import (
    Files,
    Resolver,
    folder_of,
    follow,
    join,
    name_of,
    nearest,
    offer_key,
)

_EXTENSIONS = (".ts", ".tsx", ".js", ".jsx", ".mts", ".mjs", ".cts", ".cjs", ".vue", ".svelte")
_ENDINGS = (*_EXTENSIONS, ".d.ts", ".json", *(f"/index{end}" for end in (*_EXTENSIONS, ".d.ts")))
_SCRIPT_ENDING = re.compile(r"(?:\.d)?\.[cm]?[jt]sx?$")
_ANY_ENDING = re.compile(r"(?:(?:^|/)index)?(?:(?:\.d)?\.[cm]?[jt]sx?|\.vue|\.svelte|\.json)*$")
_BUILD_FOLDER = re.compile(r"^(?:\./)?(?:dist|build|lib|out)/(?:(?:esm?|cjs|types|src)/)?")
_CUSTOMARY_ALIASES = {"@/*": ["src/*", "*"], "~/*": ["src/*", "app/*", "*"], "$lib*": "src/lib*"}
"""Bundlers set these in code, or in generated files."""
_CONFIGS = 16
"""The most that are read for one `tsconfig.json`, which also ends a cycle of `extends`."""
_STRING = r'("(?:[^"\\\n]|\\.)*+"?)'
_COMMENT = re.compile(rf"{_STRING}|//[^\r\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_TRAILING_COMMA = re.compile(rf"{_STRING}|,(?=\s*[\]}}])")
_NESTING = 8


class _Aliases(NamedTuple):
    patterns: Mapping[str, Any]
    folder: str
    base_url: str | None


class JavaScript(Resolver):
    tag = "js"
    languages = ("javascript", "typescript", "tsx", "vue", "svelte")
    offering = (".json", ".ts", ".js")

    def __init__(self, files: Files) -> None:
        super().__init__(files)
        self._json = cache(lambda path: _load_json(files.text(path)))
        self._above = cache(self.above)
        self._aliases = cache(self._find_aliases)
        self._bare = cache(self._find_bare)
        self._file = cache(self._find_file)

    @staticmethod
    def offers(path: str, data: bytes) -> Iterator[str]:
        """A source offers its stem; a package, its name; a tsconfig, its targets' aliases."""
        if not path.endswith(".json"):
            if "/src/" in f"/{path}":
                yield f"*{_stem(path)}"
        elif name_of(path) == "package.json":
            yield from _strings([_load_json(data.decode("utf-8-sig", "replace")).get("name")], 1)
        elif b'"paths"' in data and b'"compilerOptions"' in data:
            options = _table(_load_json(data.decode("utf-8-sig", "replace")).get("compilerOptions"))
            base = follow(folder_of(path), next(_strings(options.get("baseUrl")), "."))
            for alias, targets in _table(options.get("paths")).items():
                if "*" not in alias:
                    yield from (f"/{_stem(follow(base, to))}\t{alias}" for to in _strings(targets))

    @staticmethod
    def wants(importer: str, specifier: str) -> Iterable[str]:
        specifier = specifier.partition("?")[0]
        if specifier.startswith("."):
            return ["/" + _module(follow(folder_of(importer), specifier))]
        return {_stem(specifier), _stem(specifier).lstrip("@~#$")}

    def handles(self, target: str) -> Iterator[str]:
        yield from (f"/{_module(target)}", _stem(target))
        for key, _ in self.files.keyed(offer_key(JavaScript, f"/{_stem(target)}")):
            yield _stem(key.split("\t")[1])
        if manifest := self._above(folder_of(target), "package.json"):
            package = self._json(manifest)
            name = next(_strings(package.get("name")), "")
            if self._entry(manifest, "") == [target]:
                yield from (f"/{folder_of(manifest)}", _stem(name), name_of(folder_of(manifest)))
            for subpath in _table(package.get("exports")):
                if subpath.startswith("./") and self._entry(manifest, subpath[2:]) == [target]:
                    yield _stem(subpath)
            yield from (_stem(alias) for alias in _table(package.get("imports")))

    def resolve(self, importer: str, specifier: str) -> Sequence[str]:
        folder, specifier = folder_of(importer), specifier.partition("?")[0]
        if specifier.startswith("."):
            return self._file_or_package(follow(folder, specifier))
        config = self._above(folder, "tsconfig.json", "jsconfig.json", "tsconfig.base.json")
        return self._bare(config, self._above(folder, "package.json"), specifier)

    def _find_bare(self, config: str | None, manifest: str | None, specifier: str) -> list[str]:
        return next(filter(None, self._attempts(config, manifest, specifier)), [])

    def _attempts(self, config: str | None, own: str | None, name: str) -> Iterator[list[str]]:
        for patterns, folder, base_url in self._aliases(config) if config else []:
            for target in _substitute(patterns, name):
                yield self._file_or_package(follow(folder, target))
            if base_url is not None:
                yield self._file(follow(base_url, name))
        home = folder_of(own or "")
        for target in _substitute(_table(self._json(own).get("imports")), name) if own else []:
            yield self._built_from(home, target)
        package, subpath = _split_package(name)
        # Of several with one name, the deeper ones are usually some test's fixtures.
        for manifest in sorted(self.offered(package), key=lambda path: path.count("/")):
            yield self._entry(manifest, subpath)
        for target in _substitute(_CUSTOMARY_ALIASES, name):
            yield self._file(follow(home, target))

    def _find_aliases(self, config: str) -> list[_Aliases]:
        """Those of a config, then those of the configs beside it that it refers to."""
        references = _strings(self._json(config).get("references"))
        beside = [follow(folder_of(config), path) for path in references if path.endswith(".json")]
        return [self._inherit(path) for path in [config, *beside[:_CONFIGS]]]

    def _inherit(self, config: str) -> _Aliases:
        patterns: Mapping[str, Any] | None = None
        folder, base_url = "", None
        pending = [config]
        for _ in range(_CONFIGS):
            if not pending:
                break
            path = pending.pop()  # the last of several parents wins
            options = _table(self._json(path).get("compilerOptions"))
            if patterns is None and "paths" in options:
                patterns, folder = _table(options["paths"]), folder_of(path)
            if base_url is None and isinstance(options.get("baseUrl"), str):
                base_url = follow(folder_of(path), options["baseUrl"])
            for parent in _strings(self._json(path).get("extends")):
                pending += self._parent_config(path, parent)
        return _Aliases(patterns or {}, folder if base_url is None else base_url, base_url)

    def _parent_config(self, config: str, name: str) -> list[str]:
        paths = [follow(folder_of(config), name)]
        package, inner = _split_package(name)
        if not name.startswith("."):
            paths = [join(folder_of(home), inner) for home in self.offered(package)]
        return self.first(path + end for path in paths for end in ("", ".json", "/tsconfig.json"))

    def _entry(self, manifest: str, subpath: str) -> list[str]:
        targets = _entry_points(self._json(manifest), subpath)
        home = folder_of(manifest)
        if entry := next(filter(None, (self._built_from(home, to) for to in targets)), None):
            return entry
        # A bundler may flatten `src/api/node.ts` into `dist/node.js`.
        built = [_stem(to) for to in targets[:1] if _BUILD_FOLDER.match(to)]
        sources = (path for stem in built for path in self.offered(f"*{stem}"))
        return nearest(manifest, [path for path in sources if path.startswith(join(home, "src/"))])

    def _built_from(self, package: str, target: str) -> list[str]:
        """A manifest names built files; their sources are what people read."""
        source = _BUILD_FOLDER.sub("src/", target)
        return self._file(follow(package, source)) or self._file(follow(package, target))

    def _file_or_package(self, path: str) -> list[str]:
        manifest = join(path, "package.json")
        return self._file(path) or (self._entry(manifest, "") if self.files.has(manifest) else [])

    def _find_file(self, path: str) -> list[str]:
        """TypeScript imports `x.ts` as `x.js`, so the extension is only a hint."""
        if self.files.has(path):
            return [path]
        stem = _SCRIPT_ENDING.sub("", path)
        return self.first((stem + ending).lstrip("/") for ending in _ENDINGS)


def _split_package(specifier: str) -> tuple[str, str]:
    """`@scope/name/sub/path` gives `@scope/name` and `sub/path`."""
    parts = specifier.split("/")
    length = 2 if specifier.startswith("@") else 1
    return "/".join(parts[:length]), "/".join(parts[length:])


def _module(path: str) -> str:
    """The path less whatever an import may leave out."""
    return _ANY_ENDING.sub("", path.rstrip("/"), count=1)


def _stem(path: str) -> str:
    return name_of(_module(path))


@lru_cache(maxsize=128)
def _load_json(text: str) -> Mapping[str, Any]:
    """JSON with comments and trailing commas. Empty if it is broken."""
    try:
        return _table(json.loads(_TRAILING_COMMA.sub(r"\1", _COMMENT.sub(r"\1", text))))
    except (ValueError, RecursionError):
        return {}


def _table(value: object) -> Mapping[str, Any]:
    return value if isinstance(value, dict) else {}


def _strings(value: object, depth: int = _NESTING) -> Iterator[str]:
    """Every string in a value: a list of fallbacks, say, or nested export conditions."""
    if isinstance(value, str):
        yield value
    elif depth and isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item, depth - 1)


def _substitute(patterns: Mapping[str, Any], name: str) -> list[str]:
    """What a map such as `{"@/*": ["src/*"]}` makes of a name. The longest prefix wins."""
    if name in patterns:
        return list(_strings(patterns[name]))
    fitting = [
        (len(prefix), pattern, name[len(prefix) : len(name) - len(suffix)])
        for pattern in patterns
        for prefix, star, suffix in [pattern.partition("*")]
        if star and name.startswith(prefix) and name.endswith(suffix)
    ]
    if not fitting:
        return []
    _, pattern, middle = max(fitting)
    return [target.replace("*", middle, 1) for target in _strings(patterns[pattern])]


def _entry_points(package: Mapping[str, Any], subpath: str) -> list[str]:
    """The paths, within a package, that `package/subpath` may mean; the likeliest first."""
    exports = package.get("exports")
    if not any(key.startswith(".") for key in _table(exports)):
        exports = {".": exports}
    declared = _substitute(_table(exports), f"./{subpath}" if subpath else ".")
    if subpath:
        return [*declared, subpath, f"src/{subpath}"]
    fields = _strings([package.get(field) for field in ("source", "module", "main", "types")])
    return [*declared, *fields, "src/index", "index"]
