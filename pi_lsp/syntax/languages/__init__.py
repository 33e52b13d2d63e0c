"""The one table of languages. The query files beside it give their outlines."""

import re
from pathlib import Path
from typing import Literal, NamedTuple

Ecosystem = Literal["python", "npm", "cargo", "go"]
FileKind = Literal["code", "docs", "config", "data"]


class Language(NamedTuple):
    """How to recognise a language's files, and what the features need to know of it."""

    name: str
    """Also the grammar's name in tree-sitter-language-pack."""
    files: str
    """Lower-case `.extensions`, whole file names and `!interpreters`, between spaces."""
    comment: tuple[str, str]
    """What opens and closes a one-line comment. Both are empty if there is no such thing."""
    outline: str = ""
    """The query files that give its symbols and imports, between spaces."""
    kind: FileKind = "code"
    ecosystem: Ecosystem | None = None
    """Whose manifests name its libraries."""
    freely_spaced: bool = False
    """Whether `a=b` and `a = b` mean the same, as they do not in a shell script or in prose."""
    folder_is_package: bool = False
    """Whether a file sees the names of its folder's other files without an import."""
    blocks: tuple[str, str] | None = None
    """What opens and closes a comment of several lines, where `block_comment` cannot tell."""
    import_paths: str = ""
    """Where an import may lead, for a language that needs no `Resolver`; see docs/languages.md."""

    @property
    def block_comment(self) -> tuple[str, str]:
        """What opens and closes a comment of several lines. Empty if there is no such thing."""
        if self.comment == _SLASHES:
            return _STARS
        return self.blocks or (self.comment if self.comment[1] else ("", ""))


_HASH = ("#", "")
_SLASHES = ("//", "")
_STARS = ("/*", "*/")
_DASHES = ("--", "")
_SEMICOLON = (";", "")
_PERCENT = ("%", "")
_MARKUP = ("<!--", "-->")

# fmt: off
_ROWS = (
    Language("python", ".py .pyi .pyw !python !pypy !uv", _HASH, "python",
             ecosystem="python", freely_spaced=True),
    Language("javascript", ".js .jsx .mjs .cjs !node !nodejs", _SLASHES, "ecmascript javascript",
             ecosystem="npm", freely_spaced=True),
    Language("typescript", ".ts .mts .cts !deno !bun !tsx !ts-node", _SLASHES,
             "ecmascript typescript", ecosystem="npm", freely_spaced=True),
    Language("tsx", ".tsx", _SLASHES, "ecmascript typescript", ecosystem="npm", freely_spaced=True),
    Language("vue", ".vue", _MARKUP, ecosystem="npm"),
    Language("svelte", ".svelte", _MARKUP, ecosystem="npm"),
    Language("go", ".go", _SLASHES, "go",
             ecosystem="go", freely_spaced=True, folder_is_package=True),
    Language("rust", ".rs", _SLASHES, "rust", ecosystem="cargo", freely_spaced=True),
    Language("c", ".c .h", _SLASHES, "c", freely_spaced=True),
    Language("cpp", ".cc .cpp .cxx .c++ .hh .hpp .hxx .h++ .inl .ipp .tpp .cu", _SLASHES, "c cpp",
             freely_spaced=True),
    Language("java", ".java", _SLASHES, "java", freely_spaced=True, folder_is_package=True),
    Language("kotlin", ".kt .kts", _SLASHES, "kotlin", freely_spaced=True, folder_is_package=True),
    Language("csharp", ".cs .csx", _SLASHES, "csharp", freely_spaced=True, folder_is_package=True),
    Language("swift", ".swift !swift", _SLASHES, "swift",
             freely_spaced=True, folder_is_package=True),
    Language("ruby", ".rb .rake .gemspec .ru gemfile rakefile vagrantfile !ruby", _HASH, "ruby",
             blocks=("=begin", "=end")),
    Language("php", ".php .phtml !php", _SLASHES, "php",
             freely_spaced=True, folder_is_package=True),
    Language("lua", ".lua .rockspec !lua !luajit", _DASHES, "lua",
             freely_spaced=True, blocks=("--[[", "]]")),
    Language("bash", ".sh .bash .zsh .ksh .bashrc .bash_profile .profile .zshrc"
             " !sh !bash !zsh !dash !ksh", _HASH, "bash"),
    Language("markdown", ".md .markdown .mdx .mdc", _MARKUP, kind="docs"),
    Language("astro", ".astro", _MARKUP, ecosystem="npm"),
    Language("clojure", ".clj .cljs .cljc .edn", _SEMICOLON),
    Language("cmake", ".cmake cmakelists.txt", _HASH, kind="config"),
    Language("css", ".css", _STARS),
    Language("dart", ".dart", _SLASHES, "dart", freely_spaced=True),
    Language("dockerfile", ".dockerfile dockerfile containerfile", _HASH, kind="config"),
    Language("elixir", ".ex .exs !elixir", _HASH, "elixir", import_paths="**/{snake}.ex"),
    Language("erlang", ".erl .hrl", _PERCENT),
    Language("fish", ".fish !fish", _HASH),
    Language("graphql", ".graphql .gql", _HASH),
    Language("groovy", ".groovy .gradle jenkinsfile", _SLASHES),
    Language("haskell", ".hs", _DASHES, "haskell",
             blocks=("{-", "-}"), import_paths="**/{module}.hs"),
    Language("hcl", ".hcl .tf .tfvars", _HASH, "hcl", blocks=_STARS, import_paths="{path}/main.tf"),
    Language("html", ".html .htm", _MARKUP),
    Language("ini", ".ini", _SEMICOLON, kind="config"),
    Language("json", ".json .jsonc", ("", ""), "json", kind="config", freely_spaced=True),
    Language("julia", ".jl !julia", _HASH, "julia", blocks=("#=", "=#"), import_paths="{path}"),
    Language("latex", ".tex", _PERCENT, kind="docs"),
    Language("make", ".mk makefile gnumakefile !make", _HASH, kind="config"),
    Language("nix", ".nix", _HASH, "nix", blocks=_STARS, import_paths="{path} {path}/default.nix"),
    Language("objc", ".m .mm", _SLASHES),
    Language("ocaml", ".ml", ("(*", "*)"), "ocaml_signatures ocaml",
             import_paths="**/{snake}.ml"),
    Language("ocaml_interface", ".mli", ("(*", "*)"), "ocaml_signatures ocaml_interface",
             import_paths="**/{snake}.ml"),
    Language("perl", ".pl .pm !perl", _HASH),
    Language("powershell", ".ps1 .psm1 !pwsh", _HASH),
    Language("proto", ".proto", _SLASHES, "proto", import_paths="**/{path}"),
    Language("r", ".r !rscript", _HASH, "r", import_paths="{path} **/{path}"),
    Language("rst", ".rst", ("..", ""), kind="docs"),
    Language("scala", ".scala .sbt", _SLASHES, "scala",
             freely_spaced=True, folder_is_package=True),
    Language("scss", ".scss", _SLASHES),
    Language("sql", ".sql", _DASHES, blocks=_STARS),
    Language("starlark", ".bzl .bazel", _HASH, kind="config"),
    Language("toml", ".toml", _HASH, "toml", kind="config"),
    Language("vim", ".vim .vimrc", ('"', "")),
    Language("xml", ".xml .xsd .xsl .svg .csproj", _MARKUP, kind="config"),
    Language("yaml", ".yaml .yml", _HASH, "yaml", kind="config"),
    Language("zig", ".zig", _SLASHES, "zig", freely_spaced=True, import_paths="{path}"),
)
# fmt: on

_OTHER_SUFFIXES: dict[FileKind | None, str] = {
    "code": """
        adb ads asm awk bat cbl coffee cr cshtml cuh d ejs el elm erb f f90 fs fsx gd gleam glsl
        haml hbs hlsl hx inc j2 jinja jsp less lisp nim odin pas pug purs pxd pyx qml razor rkt
        s sass scm sol sv tcl thrift twig v vala vb vhd vhdl wgsl xaml
        """,
    "docs": "adoc asciidoc org pod rdoc txt",
    "config": "cfg conf edn gemspec gradle hcl mod rockspec sbt tfvars",
    "data": "csv dat golden jsonl lock log map po pot snap sum svg tsv",
    None: "bashrc bash_profile profile ru vimrc zshrc",  # whole names, or the end of a host's
}
"""Those that no row has, and those that are of another kind than the rest of their row."""

LANGUAGES = {language.name: language for language in _ROWS}
_BY_FILE = {mark: language for language in _ROWS for mark in language.files.split()}
_SUFFIX_KINDS = {
    **{mark[1:]: language.kind for mark, language in _BY_FILE.items() if mark.startswith(".")},
    **{suffix: kind for kind, suffixes in _OTHER_SUFFIXES.items() for suffix in suffixes.split()},
}
_SHEBANG = re.compile(
    r"\ufeff?#!\s*(?:\S*/)?(?:env\s+(?:-\S+\s+|\w+=\S*\s+)*(?:\S*/)?)?([a-z-]+)", re.IGNORECASE
)


def language_of(path: str, first_line: str = "") -> Language | None:
    """By the file's name, else by its extension, else by its shebang; letter case is ignored."""
    name = path.rpartition("/")[2].lower()
    _, dot, extension = name.rpartition(".")
    if language := _BY_FILE.get(name) or _BY_FILE.get(dot + extension):
        return language
    shebang = _SHEBANG.match(first_line[:200])
    return _BY_FILE.get("!" + shebang[1].lower()) if shebang else None


def suffix_kind(suffix: str) -> FileKind | None:
    """What the files with a lower-case suffix, such as `py`, hold. None for an unknown one."""
    return _SUFFIX_KINDS.get(suffix)


def outline_query(language: Language) -> str:
    """Its query files as one text, the last first, so that its patterns win."""
    files = (Path(__file__).with_name(f"{name}.scm") for name in language.outline.split()[::-1])
    return "".join(file.read_text(encoding="utf-8") for file in files)
