"""Links and paths in a rule's prose that lead to no file any more, and where the file has gone.

A link claims that its file exists, unless it is given as an example. A path in backticks may
also be a file to create, a branch, or relative to some package, so it is reported only where none
of those is likely.
"""

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property, lru_cache, partial
from itertools import islice, starmap
from pathlib import Path
from urllib.parse import quote, unquote

from pi_lsp import system
from pi_lsp.errors import Refusal
from pi_lsp.rules.loading.references import Reference, find_imports, find_links_and_code
from pi_lsp.rules.records import MAX_FINDINGS, Fix, Rule, Violation, advice
from pi_lsp.text import Replace, Span, shared_start
from pi_lsp.workspace import IgnoreRules, git, is_secret

MAX_PATH_CHARS = 300
"""A longer text is not taken for a path."""

_MOST_PACKAGES = 50
_SENTENCE_CHARS = 120
_LIST_LINES = 12
_DELETIONS = 200  # the latest commits that deleted a file

_PATH = re.compile(r"(?![~@$-])[\w.@+()\[\]/-]+")
_EXTENSION = re.compile(r"[^/.]\.[A-Za-z][A-Za-z0-9]{0,9}\Z")
_LINE_OR_MEMBER = re.compile(r"(?::L?\d[\d:L-]*|::.*|#.*)\Z")
_CODE = re.compile("`[^`]*`")
_SEVERAL_WORDS = re.compile(r"[a-z0-9][_-]?[A-Z]|[a-z0-9][_-][a-z]")
# A URL, a pattern, an elision, a call, a home folder, or a Go module.
_NOT_A_PATH = re.compile(
    r"[:<{$*]|//|\.\.\.|path/to|\(\)\Z|\A~|\A(?:[\w-]+\.)+(?:com|org|net|io|dev|ai|app|in|land)/"
)
_BRANCH = re.compile(r"(?:build|chore|ci|docs?|feat(?:ure)?|fix|perf|release|style|tests?)/[\w-]+")
# Tools make such files as `.vscode/tasks.json` on each machine.
_TOOLS_OWN_FILE = re.compile(r"\.(?!github/)[^/]+/(?!(?:rules|skills|commands|agents)/)")
_EXAMPLE = re.compile(r"\b(?:examples?[*_]*:|e\.g\.,?|for example,?)[\s*_`(]*\Z", re.IGNORECASE)
_LIST_ITEM = re.compile(r"\s*(?:[-*+] |\d+[.)] |\Z)")
_PLACEHOLDER = re.compile(
    r"""YYYY | NNN | XX | xxx | [a-z](?:Name|[_-]name)(?![a-z])
      | (?<![A-Za-z]) (?: [Mm]y | [Yy]our | [Nn]ew | [Ss]ome ) [A-Z_-]
      | (?<![^/]) new (?!s) [a-z]{4,} [._]
      | (?<![A-Za-z]) (?i: foo | bar | baz | example | name | xyz ) (?![a-z])""",
    re.VERBOSE,
)
# Words before or after a path that say that it need not exist. Those of the last group before it
# count only right beside it.
_HEDGE_BEFORE = re.compile(
    r"""\b(?: creat\w+ | generat\w+ | outputs? | produces? | emits? | optional\w* | if | branch\w*
          | (?:writes?|written|saved?) \s (?:\w+ \s){0,3} (?:to|in)
          | e\.g | i\.e | example | such \s as | like
          | former(?:ly)? | previously | used \s to | removed | deleted | renamed )\b
      | \b(?: no | not | never | avoid | instead \s of | rather \s than | was | old | legacy | new
          | an? | as | (?:not|never|don't) \s (?:use|add|put|make|introduce) ) [\s*_:(]* \Z""",
    re.IGNORECASE | re.VERBOSE,
)
_HEDGE_AFTER = re.compile(
    r"""\b(?: removed | deleted | gone | no \s longer | not \s exist | if \s (?:it|present|any)
          | generated | created | planned | optional | (?:git)?ignored
          | (?:that|other|separate|sibling) \s repo\w* )\b""",
    re.IGNORECASE | re.VERBOSE,
)
_SENTENCE_END = re.compile(r"(?<!e\.g)(?<!i\.e)[.!?]\s|[\r\n]\s*(?:[-*+|#\r\n]|\d+[.)])|\|")
# So many files have these names that one of them proves no move.
_COMMON_NAME = re.compile(
    r"(?:index|main|mod|lib|app|src|page|route|layout|utils?|types?|config|readme|__init__)(?:\.|\Z)",
    re.IGNORECASE,
)


class _PathIndex:
    """A workspace's files and folders, by name."""

    def __init__(self, files: tuple[str, ...]) -> None:
        self.folders = _folders_of(files)
        self.by_name: dict[str, list[str]] = defaultdict(list)
        self._by_stem: dict[str, list[str]] = defaultdict(list)
        for path in (*files, *sorted(self.folders)):
            name = path.rpartition("/")[2]
            self.by_name[name].append(path)
            self._by_stem[_stem(name)].append(path)

    def with_stem(self, path: str) -> list[str]:
        """The entries that are `path` but for an extension."""
        return [it for it in self._by_stem.get(posixpath.basename(path), ()) if _stem(it) == path]

    def has_ending(self, path: str) -> bool:
        """Whether some entry's last names are `path`, perhaps but for an extension."""
        name = posixpath.basename(path)
        entries = (*self.by_name.get(name, ()), *map(_stem, self._by_stem.get(name, ())))
        return any(f"/{entry}".endswith(f"/{path}") for entry in entries)


_index_of = lru_cache(maxsize=1)(_PathIndex)


def stale_references(rule: Rule, root: Path, files: tuple[str, ...]) -> list[Violation]:
    """One warning for each missing path, at its first mention. The fix mends every mention."""
    text, start = rule.content.text, rule.body_start
    references = find_imports(text, start) if rule.source.format.has_imports else []
    if "/" in text or "](" in text or "]:" in text:
        references += find_links_and_code(text, start)
    mentions: dict[str, list[Reference]] = defaultdict(list)
    for reference in sorted(references, key=lambda reference: reference.span):
        if written := _path_in(reference):
            mentions[written].append(reference)
    checker = _ReferenceChecker(rule, root, _index_of(files))
    return list(islice(filter(None, starmap(checker.violation, mentions.items())), MAX_FINDINGS))


def is_unlisted(root: Path, path: str, ignore: IgnoreRules) -> bool:
    """Whether a file or folder at `path` may well exist elsewhere than in this checkout."""
    path = path.rstrip("/")
    probes = [path] if _EXTENSION.search(path) else [path, f"{path}/file"]
    if is_secret(path) or any(map(ignore.excludes, probes)):
        return True
    nearest = next(it for it in (root / path, *(root / path).parents) if os.path.lexists(it))
    with suppress(OSError):
        return not os.listdir(nearest)  # a submodule that is not checked out
    return False


class _ReferenceChecker:
    """Finds out which of one rule's references are stale."""

    def __init__(self, rule: Rule, root: Path, paths: _PathIndex) -> None:
        self._rule = rule
        self._text = rule.content.text
        self._root = root
        self._paths = paths
        self._ignore = IgnoreRules(root)
        self._own_folder = posixpath.dirname(rule.source.location.relative_to(root).as_posix())
        self._starts = list(dict.fromkeys([self._own_folder, rule.source.folder.rstrip("/"), ""]))

    def violation(self, written: str, mentions: list[Reference]) -> Violation | None:
        claims = [mention for mention in mentions if self._is_claim(written, mention)]
        if not claims or self._may_exist(written):
            return None
        if (moved := self._moved(written)) is None:
            return advice(claims[0].span, f"`{written}` does not exist. Update or remove it.")
        spellings = [self._spelled_like(written, moved, claim) for claim in claims]
        changes = tuple(filter(None, map(partial(self._respell, written), spellings, claims)))
        fix = Fix(f"Change to `{spellings[0]}`", changes) if changes else None
        return advice(
            claims[0].span, f"`{written}` does not exist, but `{spellings[0]}` does.", fix
        )

    def _places(self, written: str) -> list[str]:
        """What `written` means from the rule's file, its folder and the root."""
        return [posixpath.normpath(posixpath.join(it, written.strip("/"))) for it in self._starts]

    def _may_exist(self, written: str) -> bool:
        path, places = written.strip("/"), self._places(written)
        if places[0].startswith("..") or system.is_unsafe_spelling(path, self._root):
            return True  # outside the workspace, where nothing can be told
        if any(self._is_there(place) for place in places if not place.startswith("..")):
            return True
        in_packages = (posixpath.join(package, _plain(path)) for package in self._packages(path))
        return any(is_unlisted(self._root, place, self._ignore) for place in in_packages)

    def _is_there(self, path: str) -> bool:
        return (
            os.path.lexists(self._root / path)
            or bool(self._paths.with_stem(path))
            or is_unlisted(self._root, path, self._ignore)
        )

    def _is_claim(self, written: str, mention: Reference) -> bool:
        """Whether a mention names a file of this repository, rather than an idea of one."""
        path, span = _plain(written), mention.span
        if self._is_example(span):
            return False
        if mention.kind != "code":
            return True
        if _BRANCH.fullmatch(written) or _TOOLS_OWN_FILE.match(path):
            return False
        if "/" not in path or written.startswith("/") or self._paths.has_ending(path):
            return False
        bracketed = path[: path.rfind("]") + 1]
        if bracketed and not self._paths.has_ending(bracketed):
            return False  # `[name]` is a placeholder, unless it is a route's own folder
        if self._is_hedged(span):
            return False
        if not (_EXTENSION.search(path) or written.endswith("/")):
            return self._is_rooted(posixpath.dirname(path))  # else it is like "and/or"
        first, second, *rest = path.split("/")
        is_in_package = rest and self._paths.has_ending(f"{first}/{second}")
        if self._is_rooted(first) or is_in_package or self._moved(written):
            return True
        return not self._history.isdisjoint(self._places(written))

    @cached_property
    def _history(self) -> frozenset[str]:
        """The files and folders that git has lately known. Without a commit there are none."""
        with suppress(Refusal):
            if commit := git.commit_named(self._root, "HEAD"):
                return _tracked_up_to(self._root, commit)
        return frozenset()

    def _is_example(self, span: Span) -> bool:
        """Whether "Example:" or the like leads to a mention, or to the list that holds it."""
        lines = self._rule.content.lines
        number = lines.line_at(span.start)
        if _EXAMPLE.search(self._text[lines.span(number).start : span.start][-_SENTENCE_CHARS:]):
            return True
        above = (lines.text(it) for it in range(number, max(0, number - _LIST_LINES), -1))
        lead_in = next((line for line in above if not _LIST_ITEM.match(line)), "")
        return bool(_EXAMPLE.search(lead_in[-_SENTENCE_CHARS:]))

    def _is_hedged(self, span: Span) -> bool:
        """Whether the sentence around a code span says that the file need not exist."""
        # Backticks are paired outwards from the span, since a window may cut another in two.
        backwards = self._text[max(0, span.start - _SENTENCE_CHARS) : span.start].rstrip("`")[::-1]
        onwards = self._text[span.end : span.end + _SENTENCE_CHARS].lstrip("`")
        before = _SENTENCE_END.split(_CODE.sub("``", backwards)[::-1])[-1]
        after = _SENTENCE_END.split(_CODE.sub("``", onwards))[0]
        return bool(_HEDGE_BEFORE.search(before) or _HEDGE_AFTER.search(after))

    def _is_rooted(self, folder: str) -> bool:
        return any(posixpath.join(start, folder) in self._paths.folders for start in self._starts)

    def _packages(self, path: str) -> list[str]:
        """The folders that `path` may be relative to, since they hold its first name."""
        firsts = self._paths.by_name.get(_plain(path).partition("/")[0], ())
        return [posixpath.dirname(first) for first in firsts][:_MOST_PACKAGES]

    def _moved(self, written: str) -> str | None:
        """Where the file or folder has plainly gone, if anywhere."""
        return self._in_another_form(written) or self._in_another_folder(written)

    def _in_another_form(self, written: str) -> str | None:
        """`a/b.js` has become `a/b.ts`, or the folder `a/b`."""
        if not _EXTENSION.search(written):
            return None
        stems = map(_stem, self._places(written))
        entries = {entry for stem in stems for entry in self._paths.with_stem(stem)}
        return entries.pop() if len(entries) == 1 else None

    def _in_another_folder(self, written: str) -> str | None:
        """The one entry of that name whose path ends most like `written`."""
        names = _plain(written).split("/")
        by_likeness = defaultdict(list)
        for entry in self._paths.by_name.get(names[-1], ()):
            if entry in self._paths.folders or not written.endswith("/"):
                by_likeness[shared_start(names[::-1], entry.split("/")[::-1])].append(entry)
        likeness = max(by_likeness, default=0)
        if len(by_likeness[likeness]) != 1:
            return None
        [entry] = by_likeness[likeness]
        return entry if likeness > 1 or _is_more_than_a_namesake(names, entry.split("/")) else None

    def _spelled_like(self, written: str, path: str, reference: Reference) -> str:
        """`path`, starting where `written` does."""
        folder = self._rule.source.folder
        if written.startswith("/"):
            new = f"/{path}"
        elif written.startswith(("./", "../")) or reference.kind == "import":
            new = posixpath.relpath(f"/{path}", f"/{self._own_folder}")
            new = f"./{new}" if written.startswith("./") and not new.startswith("../") else new
        elif reference.kind == "link":
            new = posixpath.relpath(f"/{path}", f"/{folder}")
        else:
            new = path.removeprefix(folder)
        return f"{new}/" if written.endswith("/") else new

    def _respell(self, written: str, new: str, reference: Reference) -> Replace | None:
        """A link's text changes too, where it repeats the path."""
        old = self._text[slice(*reference.span)]
        if reference.kind != "link":
            text = old.replace(written, new) if _PATH.fullmatch(new) else old
        else:
            label, opening, rest = old.rpartition("](")
            spelled = next((it for it in (written, quote(written)) if it in rest), None)
            if not (opening and spelled):
                return None
            text = label.replace(written, new) + opening + rest.replace(spelled, quote(new), 1)
        return Replace(reference.span, text) if text != old else None


@lru_cache(maxsize=1)
def _tracked_up_to(root: Path, commit: str) -> frozenset[str]:
    files = {*git.committed_blobs(root, commit), *git.deleted_files(root, commit, _DELETIONS)}
    return frozenset(files | _folders_of(files))


def _folders_of(files: Iterable[str]) -> set[str]:
    return {path[: slash.start()] for path in files for slash in re.finditer("/", path)}


def _path_in(reference: Reference) -> str | None:
    """The relative path that a reference gives, unless it is a URL, a pattern or a placeholder."""
    if len(path := reference.path) > MAX_PATH_CHARS:
        return None
    if reference.kind == "link":
        path = unquote(re.split("[#?]", path.removeprefix("mdc:"))[0])
    path = _LINE_OR_MEMBER.sub("", path)
    if not (_plain(path) and path.isprintable()) or _NOT_A_PATH.search(path):
        return None
    if reference.kind == "code":
        return path if _PATH.fullmatch(path) and not _PLACEHOLDER.search(path) else None
    is_web_route = path.startswith("/") and not _EXTENSION.search(path)
    return path if re.search(r"[./]", path) and not is_web_route else None


def _is_more_than_a_namesake(old: list[str], new: list[str]) -> bool:
    """For two paths that end in the same name: whether that is a move rather than chance."""
    if _COMMON_NAME.match(old[-1]):
        return False
    is_near = abs(len(old) - len(new)) <= 1 or set(old) <= set(new)
    return is_near or bool(_SEVERAL_WORDS.search(old[-1]))


def _stem(path: str) -> str:
    return posixpath.splitext(path)[0]


def _plain(path: str) -> str:
    """Without a leading `/`, `./` or `../`, or a final slash."""
    return re.sub(r"\A(?:\.{0,2}/)*", "", path).rstrip("/")
