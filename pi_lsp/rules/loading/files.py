"""Finding and reading rule files, wherever the tools keep them, ignored by git or not."""

import os
import posixpath
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path

from pi_lsp import limits, system
from pi_lsp.errors import Refusal
from pi_lsp.rules import loading
from pi_lsp.rules.loading.formats import (
    CLAUDE_MEMORY,
    CLAUDE_RULES,
    FORMATS,
    RuleFormat,
    is_in_rules_folder,
    is_rule_path,
)
from pi_lsp.rules.records import Rule, RuleSource
from pi_lsp.text import File, RelPath, shorten
from pi_lsp.workspace import (
    Snapshot,
    Stamp,
    is_binary,
    is_secret,
    read_bytes,
    strict_stamp_of,
    walk,
)

MAX_RULE_BYTES = 256 * 1024
MAX_IMPORT_DEPTH = 5
_MAX_ENTRIES = 20 * limits.RULES  # of any kind: a link may lead to a whole source tree
_NAMED_STRAYS = 20


class TooManyRules(Refusal):
    """More rules than the limit stand in one folder, or above one file."""

    def __init__(self, where: str) -> None:
        super().__init__(
            f"{where} has more than {limits.RULES:,} rules, the limit. Merge or remove some."
        )


@dataclass
class FolderRules:
    """The rules that one folder holds, and what they were read from."""

    rules: list[Rule] = field(default_factory=list)
    not_loaded: dict[Path, str] = field(default_factory=dict)
    """Why each of the other files is not loaded."""
    watch: set[Path] = field(default_factory=set)
    """The folders in which a change may change the rules."""
    stamps: dict[str, Stamp | None] = field(default_factory=dict)
    """Each file and folder that was looked at. A folder's stamp changes with its entries."""
    open_texts: dict[str, str] | None = None
    """The text of each open file that bears on the rules. None when ignore files bear on them
    too, and so they are loaded anew each time."""

    def is_current(self, buffers: Mapping[str, File]) -> bool:
        """Whether loading again would give the same. This is all that a keystroke pays."""
        if self.open_texts != self.texts_among(buffers):
            return False
        return all(_stamp(location) == stamp for location, stamp in self.stamps.items())

    def texts_among(self, buffers: Mapping[str, File]) -> dict[str, str]:
        return {
            at: file.text
            for at, file in buffers.items()
            if at in self.stamps or at.startswith(self._watched) or is_rule_path(at)
        }

    @cached_property
    def _watched(self) -> tuple[str, ...]:
        return tuple(f"{folder.as_posix()}/" for folder in self.watch)


def load_project_rules(snapshot: Snapshot, folder: str, earlier: FolderRules | None) -> FolderRules:
    """The rules kept in `folder`, which is "" for the root or ends in a slash."""
    base = f"{snapshot.root.as_posix()}/"
    buffers = {base + path: file for path, file in snapshot.buffers.items()}
    if earlier and earlier.is_current(buffers):
        return earlier
    loader = _Loader(folder, buffers, snapshot)
    loader.look_at(base + folder)
    for kind in FORMATS:
        place = folder + kind.place
        if kind.is_folder and not folder:
            loader.loaded.watch.add(Path(base + place))  # it may yet be made, and be ignored
        head = folder + kind.place.partition("/")[0]  # `.claude`, or the whole of `AGENTS.md`
        if os.path.lexists(base + head) or any(path.startswith(place) for path in snapshot.buffers):
            loader.look_at(base + head)
            loader.load(kind, place, base + place)
    return loader.finish()


def load_home_rules(open_files: Mapping[RelPath, File], earlier: FolderRules | None) -> FolderRules:
    """The user's own rules. `open_files` are all of them, by their paths from the top."""
    home = Path(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude").expanduser().absolute()
    top = Path(home.anchor).as_posix()
    buffers = {top + path: file for path, file in open_files.items()}
    if earlier and earlier.is_current(buffers):
        return earlier
    loader = _Loader("", buffers, None)
    for kind in (CLAUDE_MEMORY, CLAUDE_RULES):
        place = (home / kind.place.removeprefix(".claude/")).as_posix()
        loader.load(kind, place, place)
    return loader.finish()


@dataclass
class _Loader:
    """Loads one folder's rules. Without a snapshot they are the user's, and may link anywhere."""

    folder: str
    buffers: Mapping[str, File]
    """The open files, by location. Locations have forward slashes on every system."""
    snapshot: Snapshot | None
    loaded: FolderRules = field(default_factory=FolderRules)
    _met_ignored: bool = False

    def look_at(self, location: str) -> None:
        """Call it before reading `location`, so that a write in between is noticed later."""
        self.loaded.stamps.setdefault(location, _stamp(location))

    def finish(self) -> FolderRules:
        if not self._met_ignored:
            self.loaded.open_texts = self.loaded.texts_among(self.buffers)
        return self.loaded

    def load(self, kind: RuleFormat, shown: str, location: str) -> None:
        """Load the rules that `kind` keeps at `location`, which messages call `shown`."""
        if (target := self._follow(shown, location)) is None:
            return
        if kind.is_folder:
            self.loaded.watch.update((Path(location), Path(target)))
            self._load_folder(kind, shown, target)
        elif target in self.buffers or (os.path.lexists(location) and not os.path.isdir(target)):
            name = shown if self.snapshot else f"~/{kind.place}"
            self._load_with_imports(kind, name, shown, target)

    def _load_folder(self, kind: RuleFormat, shown: str, top: str) -> None:
        files = dict(sorted(self._files(kind, shown, top)))
        names = {path: kind.rule_name(path) for path in files}
        if sum(map(bool, names.values())) > limits.RULES:
            raise TooManyRules(shown)
        for path, name in names.items():
            if name:
                self._load_file(kind, name, f"{shown}/{path}", files[path])
        # A rule that is a folder of its own keeps its scripts and examples there.
        bundles = tuple(f"{name}/" for path, name in names.items() if path.startswith(f"{name}/"))
        strays = [path for path, name in names.items() if not (name or path.startswith(bundles))]
        self._name_strays(kind, {f"{shown}/{path}": files[path] for path in strays})

    def _name_strays(self, kind: RuleFormat, strays: Mapping[str, str]) -> None:
        """Each file that may be meant as a rule gets its own message. The rest share one."""
        wanted = " and ".join(f"`*{suffix}`" for suffix in kind.suffixes)
        reason = f"since {kind.tool} reads only {wanted} there."
        likely = [shown for shown in strays if _may_be_misnamed(shown)][:_NAMED_STRAYS]
        for shown in likely:
            stem = re.sub(r"(\.instructions?|\.md)*(\.\w+)?\Z", "", posixpath.basename(shown))
            cure = f"If it is a rule, rename it to {stem}{kind.suffixes[0]}."
            self._skip(strays[shown], f"{shown}, {reason} {cure}")
        if others := [shown for shown in strays if shown not in likely]:
            names = [others[0], *map(posixpath.basename, others[1:_NAMED_STRAYS])]
            if len(others) > len(names):
                names.append(f"and {len(others) - len(names):,} more")
            self._skip(strays[others[0]], f"{shorten(', '.join(names), 400)}, {reason}")

    def _files(self, kind: RuleFormat, shown: str, top: str) -> Iterator[tuple[str, str]]:
        """The path below the rules folder and the real location of each file, saved or not."""
        entries = walk(
            top,
            keep=lambda entry: _may_be_a_rule(kind, entry.path),
            follow=lambda link: self._follow(f"{shown}/{link.path}", link.location),
        )
        for count, entry in enumerate(entries, 1):
            if count > _MAX_ENTRIES:
                raise TooManyRules(shown)
            if entry.is_folder:
                self.look_at(entry.location)
                self.loaded.watch.add(Path(entry.location))
                continue
            if entry.is_link:
                self.loaded.watch.add(Path(entry.location).parent)
            yield entry.path, Path(entry.location).as_posix()
        for location in self.buffers:
            path = location.removeprefix(f"{top}/")
            if path != location and _may_be_a_rule(kind, path):
                yield path, location

    def _load_with_imports(self, kind: RuleFormat, name: str, shown: str, location: str) -> None:
        waiting, seen = [(name, shown, location, 0)], {location}
        for name, shown, location, depth in waiting:
            rule = self._load_file(kind, name, shown, location)
            if rule is None or depth == MAX_IMPORT_DEPTH:
                continue
            for written in rule.imports:
                target = self._imported(rule, written)
                if target and target not in seen:
                    seen.add(target)
                    path = self._shown(target)
                    waiting.append((path, path, target, depth + 1))
            if len(waiting) > limits.RULES:
                raise TooManyRules(shown)

    def _imported(self, rule: Rule, written: str) -> str | None:
        """Where an `@path` leads. A file in a rules folder is left to load with its own scope."""
        link = Path(rule.source.location.parent, os.path.expanduser(written)).as_posix()
        if system.is_unsafe_spelling(link, rule.source.location.parent):
            return None
        self.look_at(link)
        if not os.path.lexists(link) and link not in self.buffers:
            return None
        target = self._follow(f"@{written} in {rule.source.file}", link)
        return None if target is None or is_in_rules_folder(target) else target

    def _load_file(self, kind: RuleFormat, name: str, shown: str, location: str) -> Rule | None:
        try:
            text = self._read(shown, location)
        except Refusal as refusal:
            self._skip(location, str(refusal))
            return None
        home = self.snapshot is None
        is_link = not home and self._shown(location) != shown
        rule = _parse(name, shown, location, kind, self.folder, home, is_link, text)
        self.loaded.rules.append(rule)
        return rule

    def _read(self, shown: str, location: str) -> str:
        self.look_at(location)
        path = RelPath(self._shown(location))
        if is_secret(path) or not (
            self.snapshot is None or is_rule_path(path) or self.snapshot.is_public(path)
        ):
            self._met_ignored = True
            what = path if path == shown else f"{shown} leads to {path}, which"
            raise Refusal(f"{what} is secret or ignored.")
        if buffer := self.buffers.get(location):
            limits.check_length(shown, buffer.text, MAX_RULE_BYTES)
            return buffer.text
        if is_binary(data := read_bytes(location, shown, MAX_RULE_BYTES)):
            raise Refusal(f"{shown} is binary or UTF-16. Save it as UTF-8.")
        return data.decode("utf-8-sig", "replace")

    def _follow(self, shown: str, link: str) -> str | None:
        if self.snapshot is None:
            self.look_at(link)
            return system.real_path(link).as_posix()
        with suppress(Refusal):
            target = self.snapshot.root / self.snapshot.confine(link)
            self.look_at(link)
            return target.as_posix()
        self._skip(link, f"{shown} links out of the workspace.")
        return None

    def _shown(self, location: str) -> str:
        if self.snapshot is None:
            return location
        return location.removeprefix(f"{self.snapshot.root.as_posix()}/")

    def _skip(self, location: str, reason: str) -> None:
        self.loaded.not_loaded[Path(location)] = shorten(f"Not loaded: {reason}")


@lru_cache(maxsize=2 * limits.RULES)
def _parse(
    name: str,
    shown: str,
    location: str,
    kind: RuleFormat,
    folder: str,
    home: bool,
    is_link: bool,
    text: str,
) -> Rule:
    source = RuleSource(shorten(name), shown, Path(location), kind, folder, home, is_link)
    file = File(RelPath(name), text).at(Path(shown)) if home else File(RelPath(shown), text)
    return loading.read_rule(source, file)


def _stamp(location: str) -> Stamp | None:
    try:
        return strict_stamp_of(os.stat(location))
    except (OSError, ValueError):
        return None


def _may_be_a_rule(kind: RuleFormat, path: str) -> bool:
    """False for what the tool keeps beside its rules, and what editors and systems leave behind."""
    name = posixpath.basename(path)
    if path.startswith(kind.not_rules) or name.startswith((".#", "._")):
        return False
    return bool(kind.rule_name(path)) or not (name.startswith((".", "#")) or name.endswith("~"))


def _may_be_misnamed(path: str) -> bool:
    stem, extension = posixpath.splitext(posixpath.basename(path).lower())
    return extension in ("", ".md", ".mdc", ".mdx", ".markdown", ".txt") and stem != "readme"
