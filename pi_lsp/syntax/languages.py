"""The language table. A row with `outline` names a query file in `pi_lsp/index/queries/`."""

import re
from typing import NamedTuple


class Language(NamedTuple):
    name: str
    """Also the grammar's name in tree-sitter-language-pack."""
    files: str
    """Lower-case `.extensions`, whole file names and `!interpreters`, between spaces."""
    comment: tuple[str, str]
    """What opens and closes a one-line comment. Both are empty if there is no such thing."""
    outline: str = ""
    """The query files that give its symbols and imports, between spaces."""


_HASH = ("#", "")
_SLASHES = ("//", "")
_DASHES = ("--", "")
_SEMICOLON = (";", "")
_PERCENT = ("%", "")
_MARKUP = ("<!--", "-->")

_ROWS = (
    Language("python", ".py .pyi .pyw !python !pypy !uv", _HASH, "python"),
    Language("javascript", ".js .jsx .mjs .cjs !node !nodejs", _SLASHES, "ecmascript javascript"),
    Language(
        "typescript", ".ts .mts .cts !deno !bun !tsx !ts-node", _SLASHES, "ecmascript typescript"
    ),
    Language("tsx", ".tsx", _SLASHES, "ecmascript typescript"),
    Language("vue", ".vue", _MARKUP),
    Language("svelte", ".svelte", _MARKUP),
    Language("go", ".go", _SLASHES, "go"),
    Language("rust", ".rs", _SLASHES, "rust"),
    Language("c", ".c .h", _SLASHES, "c"),
    Language("cpp", ".cc .cpp .cxx .c++ .hh .hpp .hxx .h++ .inl .ipp .tpp .cu", _SLASHES, "c cpp"),
    Language("java", ".java", _SLASHES, "java"),
    Language("kotlin", ".kt .kts", _SLASHES, "kotlin"),
    Language("csharp", ".cs .csx", _SLASHES, "csharp"),
    Language("swift", ".swift !swift", _SLASHES, "swift"),
    Language("ruby", ".rb .rake .gemspec .ru gemfile rakefile vagrantfile !ruby", _HASH, "ruby"),
    Language("php", ".php .phtml !php", _SLASHES, "php"),
    Language("lua", ".lua .rockspec !lua !luajit", _DASHES, "lua"),
    Language(
        "bash",
        ".sh .bash .zsh .ksh .bashrc .bash_profile .profile .zshrc !sh !bash !zsh !dash !ksh",
        _HASH,
        "bash",
    ),
    Language("markdown", ".md .markdown .mdx .mdc", _MARKUP),
    Language("astro", ".astro", _MARKUP),
    Language("clojure", ".clj .cljs .cljc .edn", _SEMICOLON),
    Language("cmake", ".cmake cmakelists.txt", _HASH),
    Language("css", ".css", ("/*", "*/")),
    Language("dart", ".dart", _SLASHES),
    Language("dockerfile", ".dockerfile dockerfile containerfile", _HASH),
    Language("elixir", ".ex .exs !elixir", _HASH),
    Language("erlang", ".erl .hrl", _PERCENT),
    Language("fish", ".fish !fish", _HASH),
    Language("graphql", ".graphql .gql", _HASH),
    Language("groovy", ".groovy .gradle jenkinsfile", _SLASHES),
    Language("haskell", ".hs", _DASHES),
    Language("hcl", ".hcl .tf .tfvars", _HASH),
    Language("html", ".html .htm", _MARKUP),
    Language("ini", ".ini", _SEMICOLON),
    Language("json", ".json", ("", "")),
    Language("julia", ".jl !julia", _HASH),
    Language("latex", ".tex", _PERCENT),
    Language("make", ".mk makefile gnumakefile !make", _HASH),
    Language("nix", ".nix", _HASH),
    Language("objc", ".m .mm", _SLASHES),
    Language("ocaml", ".ml", ("(*", "*)")),
    Language("perl", ".pl .pm !perl", _HASH),
    Language("powershell", ".ps1 .psm1 !pwsh", _HASH),
    Language("proto", ".proto", _SLASHES),
    Language("r", ".r !rscript", _HASH),
    Language("scala", ".scala .sbt", _SLASHES),
    Language("scss", ".scss", _SLASHES),
    Language("sql", ".sql", _DASHES),
    Language("starlark", ".bzl .bazel", _HASH),
    Language("toml", ".toml", _HASH),
    Language("vim", ".vim .vimrc", ('"', "")),
    Language("xml", ".xml .xsd .xsl .svg .csproj", _MARKUP),
    Language("yaml", ".yaml .yml", _HASH),
    Language("zig", ".zig", _SLASHES),
)

LANGUAGES = {language.name: language for language in _ROWS}
_BY_FILE = {mark: language for language in _ROWS for mark in language.files.split()}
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
