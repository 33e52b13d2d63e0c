"""What a file is for, read from its path by the conventions of each ecosystem."""

import re
from enum import Enum
from functools import lru_cache

from pi_lsp.syntax import suffix_kind


class Role(Enum):
    CODE = "code"
    TEST = "test"
    EXAMPLE = "example"
    """Samples and benchmarks: code that shows the project rather than being it."""
    DOCS = "documentation"
    HISTORY = "changelog"
    CONFIG = "configuration"
    FOREIGN = "vendored, generated or data"


FOLDER_CHARS = 400
"""How much of a path's folders is read, which bounds the recursion over them."""

_FOREIGN_FOLDER = re.compile(
    r"_?vendor(ed)?|third[-_]?party|3rd[-_]?party|node_modules|bower_components|site-packages"
    r"|pods|dist|single_include|amalgamat(ed|ion)|_*generated_*"
    r"|__snapshots__|__fixtures__|fixtures?|test[-_]?data"
)
_FOREIGN_FILE = re.compile(
    r"[.-]min\.\w+$|[.-]lock\.\w+$|\.pb\.\w+$|_pb2\w*\.py$|[._](generated|[dD]esigner|g)\.\w+$"
    r"|amalgamat(ed|ion)\.\w+$"
)
_TEST_FOLDER = re.compile(
    r"(?i:(.*[-_.])?(tests?|specs?|e2e)([-_.].*)?|testsuite|unittests?|selftests|cypress|t)"
    r"|.*[a-z]Tests?|testFixtures"
)
_TEST_FILE = re.compile(
    r"^tests?_|^tests\.|^conftest\.|[-_.](tests?|unittest)\.\w+$|\.(spec|cy|e2e|test-d)\.\w+$"
    r"|[-_]spec\.(rb|lua|[jt]sx?)$|[a-z0-9](Tests?|IT)\.\w+$|[a-z](Spec|Suite)\.(scala|groovy|hs)$"
)
_TEST_LIBRARY = re.compile(r"(src/)?(?!src/|tests?/)\w+/test/\w+\.py")
"""What a Python package ships for its users' tests."""
_EXAMPLE_FOLDER = re.compile(
    r"(?i:(.*[-_.])?(examples?|samples?|demos?|bench(es|marks?)?|playgrounds?|fuzz(ing)?)"
    r"|(example|sample|demo)s?[-_.].*|docs?(_src)?|documentation|website|tutorials?)"
)
_JVM_PACKAGE = re.compile(r"\bsrc/\w+/(java|kotlin|scala|groovy)/")
_TOP_FOLDERS = {
    "deps": Role.FOREIGN,
    "extern": Role.FOREIGN,
    "external": Role.FOREIGN,
    "testing": Role.TEST,
}
"""Names that are ordinary further down."""
_HISTORY = re.compile(r"(?i:change(log|s)|history|news|release[-_]?notes|releases|\.changeset)\b")
_DOCS_FILE = re.compile(r"((?i:readme)|LICEN[CS]E|COPYING|NOTICE|AUTHORS|MAINTAINERS|INSTALL)\b")
_CONFIG_FILE = re.compile(
    r"\.config\.\w+$|\.gradle(\.kts)?$|^(setup|noxfile)\.py$|^Package\.swift$|^mix\.exs$"
    r"|^(CMakeLists|requirements.*|constraints.*)\.txt$|^\."
)


def is_known_suffix(suffix: str) -> bool:
    return suffix_kind(suffix) in ("code", "docs", "config")


@lru_cache(maxsize=16_384)
def role_of(path: str) -> Role:
    folder, _, name = path.rpartition("/")
    suffix = name.rpartition(".")[2].lower() if "." in name else ""
    kind, place = suffix_kind(suffix), _folder_role(folder[:FOLDER_CHARS])
    if place is Role.FOREIGN or kind == "data" or _FOREIGN_FILE.search(name):
        return Role.FOREIGN
    if kind == "code" and ("/src/" in f"/{path}" or not _CONFIG_FILE.search(name)):
        if _TEST_FILE.search(name):
            return Role.TEST
        return Role.CODE if _TEST_LIBRARY.fullmatch(path) else place
    if place is Role.TEST:
        return place if kind == "code" or not suffix else Role.FOREIGN
    if _DOCS_FILE.match(name):
        return Role.DOCS
    if _CONFIG_FILE.search(name) or (suffix and kind != "docs"):
        return Role.CONFIG
    if any(map(_HISTORY.match, path.split("/"))):
        return Role.HISTORY
    if suffix:
        return Role.DOCS
    return Role.CONFIG if name.lower().endswith("file") or name[0].isupper() else place


@lru_cache(maxsize=8_192)
def _folder_role(folder: str) -> Role:
    """The role of the code in a folder. The names in a JVM package say nothing of it."""
    above, _, name = folder.rpartition("/")
    role = _folder_role(above) if above else _TOP_FOLDERS.get(name, Role.CODE)
    if role is Role.FOREIGN or _JVM_PACKAGE.search(folder):
        return role
    if _FOREIGN_FOLDER.fullmatch(name.lower()):
        return Role.FOREIGN
    if _TEST_FOLDER.fullmatch(name):
        return Role.TEST
    return Role.EXAMPLE if role is Role.CODE and _EXAMPLE_FOLDER.fullmatch(name) else role
