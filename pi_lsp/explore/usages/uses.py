"""Judging each occurrence of a target's name: is it a use of that very thing, and how surely?"""

import re
from collections.abc import Iterator, Sequence
from enum import Enum
from functools import cache, cached_property, lru_cache
from itertools import islice
from typing import NamedTuple

from pi_lsp.explore.usages.codebase import Codebase, FileSymbol, Meaning
from pi_lsp.explore.usages.occurrences import Mentions, lines_with, occurrences_in
from pi_lsp.explore.usages.receivers import Guess, Receivers
from pi_lsp.explore.usages.targets import UsageTarget
from pi_lsp.explore.usages.worker import Form, Occurrence
from pi_lsp.syntax import IMPORT_LINE
from pi_lsp.text import RelPath

_DOTTED = re.compile(r"[\w$]+(?:\.[\w$]+)*")
_LAST_WORD = re.compile(r"(?:[A-Z]?[a-z]+|[A-Z]+)$")
_SEVERAL_WORDS = re.compile(r"[a-z0-9][A-Z]|[^\W_]_[^\W_]|^_[^_]")
_COMMON_MEMBERS = re.compile(
    r"[tT]o_?(?:[sS]tring|s|JSON|json|dict)|forEach|(?:index|value)Of|(?:starts|ends)With"
    r"|addEventListener|is_empty|hashCode|as_str|getName"
)
_EXPLICIT_SELF = ("python", "javascript", "typescript", "tsx", "rust", "go", "lua", "php")
"""In other languages, a member's bare name may stand for it."""


class Verdict(Enum):
    """What an occurrence is. The value is its relevance."""

    SURE = 0.9
    """An import, a definition or the receiver's type shows that it is the target."""
    LIKELY = 0.68
    """Nothing shows it, but the workspace defines nothing else of that name."""
    POSSIBLE = 0.55
    """The receiver may be of the target's type."""
    DEFINITION = 0.45
    OVERRIDE = 0.42
    IMPORT = 0.35
    UNCERTAIN = 0.28
    PROSE = 0.15


class Use(NamedTuple):
    """A line on which a target's name stands."""

    path: RelPath
    line: int
    verdict: Verdict


class UseFinder:
    """Finds one target's uses, a batch of files at a time."""

    def __init__(self, codebase: Codebase, receivers: Receivers, target: UsageTarget) -> None:
        self.target = target
        self.renamings: set[str] = set()
        """The other names under which the files read so far pass the target on."""
        self.is_cut = False
        """Whether some file had more mentions than were read."""
        self._codebase = codebase
        self._receivers = receivers
        self._homes = {definition.path for definition in (*target.definitions, *target.owners)}
        self._members = [it for it in target.definitions if codebase.is_member(it)]
        self._is_member = bool(self._members or target.owners)
        self._is_free = len(self._members) < len(target.definitions) or not self._is_member
        self._by_type = cache(self._judge_type)
        self._by_name = cache(self._judge_name)
        self._names = cache(self._names_in)
        self._is_in_reach = cache(self._shares_a_language)
        self._has_rival_in = cache(self._find_rival_in)
        self._is_linked = cache(self._has_a_link)

    def candidates(self) -> dict[RelPath, int]:
        """The files that may use it, with how often they have its name."""
        holders = self._codebase.holders(self.target.name)
        return dict.fromkeys(self._default_importers, 1) | holders

    def uses_in(self, paths: Sequence[RelPath], most: int) -> Iterator[Use]:
        """The strongest of each line, among about the first `most` mentions of each file."""
        files = ((path, it) for path in paths if (it := self._mentions(path, most)))
        for path, occurrences in occurrences_in(self._codebase, files):
            verdicts: dict[int, Verdict] = {}
            defined = self._defined_lines(path)
            imports = self._import_lines(path, self._names(path))
            for occurrence in occurrences[:most]:
                line = occurrence.line
                is_defined = line in defined and occurrence.form is not Form.PROSE
                verdict = self._judge_definition(defined.pop(line)) if is_defined else None
                # `oven.heat = () => {}` defines a function, and may use a member too.
                if not is_defined or (occurrence.receiver and not verdict):
                    verdict = self._judge(path, occurrence, imports)
                if verdict and (line not in verdicts or verdict.value > verdicts[line].value):
                    verdicts[line] = verdict
            yield from (Use(path, line, verdict) for line, verdict in verdicts.items())

    @cached_property
    def _default_importers(self) -> set[RelPath]:
        """Those that may call it anything, since it is its module's default export."""
        homes = (it for it in self._homes if self._codebase.default_export(it) == self.target.name)
        return {importer for home in homes for importer in self._codebase.importers(home)}

    @cached_property
    def _has_rivals(self) -> bool:
        return any(map(self._is_rival, self._codebase.definitions(self.target.name)))

    def _is_rival(self, definition: FileSymbol) -> bool:
        """Whether it is another thing of the name, and not the target's prototype or relative."""
        return definition.symbol.kind != "declaration" and not self._judge_definition(definition)

    def _find_rival_in(self, word: str) -> bool:
        """Whether the name of some rival's container ends in this word."""
        definitions = self._codebase.definitions(self.target.name)
        return any(
            self._is_rival(it) for it in definitions if _last_word(it.symbol.container) == word
        )

    @cached_property
    def _is_sole(self) -> bool:
        """Whether every other member of the name overrides the target, or is overridden by it."""
        lineage, ours = self._codebase.lineage, self.target.owners
        definitions = self._codebase.definitions(self.target.name)
        return not self._has_rivals and all(
            any(it in lineage(other) or other in lineage(it) for it in ours)
            for definition in definitions
            for other in self._codebase.owners(definition)
        )

    def _mentions(self, path: RelPath, most: int) -> Mentions:
        text = self._codebase.text(path)
        lines = {name: list(islice(lines_with(text, name), most + 1)) for name in self._names(path)}
        self.is_cut |= sum(map(len, lines.values())) > most
        return {name: numbers for name, numbers in lines.items() if numbers}

    def _names_in(self, path: RelPath) -> list[str]:
        """The target's name, then the file's aliases for it."""
        name, codebase = self.target.name, self._codebase
        if not self._is_free:
            return [name]
        aliases = [it.alias for it in codebase.imports_of(path, name) if it.name == name]
        aliases += [alias for alias, it in codebase.renamed_exports(path).items() if it == name]
        if path in self._default_importers:
            aliases += [
                it.alias for it in codebase.imports_of(path, "") if it.name in ("default", "")
            ]
        others = sorted({alias for alias in aliases if alias not in ("", name, "default")})
        others = [alias for alias in others if self._by_name(path, alias) is not None]
        if others and codebase.importers(path):
            self.renamings.update(others)
        return [name, *others]

    def _defined_lines(self, path: RelPath) -> dict[int, FileSymbol]:
        return {it.symbol.line: it for it in self._codebase.defined_in(path, self.target.name)}

    def _import_lines(self, path: RelPath, names: Sequence[str]) -> set[int]:
        text, language = self._codebase.text(path), self._codebase.language(path)
        lines: set[int] = set()
        if language and language.ecosystem:
            for start, end in self._codebase.statements(path) if self._is_free else ():
                if any(text.find(name, start, end) >= 0 for name in names):
                    first = text.count("\n", 0, start) + 1
                    lines.update(range(first, first + text.count("\n", start, end) + 1))
        else:
            numbered = enumerate(self._codebase.lines(path), 1)
            lines.update(n for n, it in numbered if names[0] in it and IMPORT_LINE.match(it[:300]))
        return lines

    def _judge_definition(self, definition: FileSymbol) -> Verdict | None:
        if definition in self.target.definitions:
            return Verdict.DEFINITION
        owners = self._codebase.owners(definition) if self._codebase.is_member(definition) else []
        if any(owner in self.target.definitions for owner in owners):  # a constructor
            return Verdict.DEFINITION
        if any(self._is_relative(owner) for owner in owners):
            return Verdict.OVERRIDE
        if definition.symbol.kind == "declaration" and not owners and self._is_free:
            return Verdict.IMPORT
        return None

    def _is_relative(self, other: FileSymbol) -> bool:
        """Whether a type's member of this name overrides the target, or the same one as it."""
        lineage = self._codebase.lineage
        shared = (
            it for owner in self.target.owners for it in lineage(owner) if it in lineage(other)
        )
        return any(
            it in self.target.owners or self._codebase.members(it, self.target.name)
            for it in shared
        )

    def _judge(self, path: RelPath, occurrence: Occurrence, imports: set[int]) -> Verdict | None:
        """None if it is something else of that name."""
        name, line, form, receiver, bound_at = occurrence
        if form is Form.PROSE:
            return Verdict.PROSE
        if form is Form.UNPARSED or not self._is_in_reach(path):
            return Verdict.UNCERTAIN
        if form is Form.EXPORT and line not in imports:
            return Verdict.IMPORT if self._is_free and self._by_name(path, name) else None
        if line in imports:
            return Verdict.IMPORT if self._imports_it(path, name) else None
        if receiver:  # an alias is no member's name
            is_own = name == self.target.name
            return self._judge_member(path, line, receiver, name) if is_own else None
        if form is Form.LABEL or (form is Form.BINDING and self._is_member):
            return Verdict.UNCERTAIN if self._is_member and self._may_be_a_key(path, form) else None
        if bound_at and bound_at not in imports:
            own = (it for it in self.target.definitions if it.path == path)
            return Verdict.SURE if any(it.symbol.line == bound_at for it in own) else None
        verdict = self._by_name(path, name) if self._is_free else None
        if self._is_member and verdict is not Verdict.SURE:
            return self._judge_bare_member(path, line) or verdict
        return verdict

    def _shares_a_language(self, path: RelPath) -> bool:
        return not self._homes or any(
            self._codebase.shares_language(path, it) for it in self._homes
        )

    def _may_be_a_key(self, path: RelPath, form: Form) -> bool:
        """JavaScript's literals and patterns name any member. Elsewhere a label names a field."""
        language = self._codebase.language(path)
        is_field = any(it.symbol.kind != "method" for it in self._members) or not self._members
        return (language is not None and language.ecosystem == "npm") or (
            is_field and form is Form.LABEL
        )

    def _imports_it(self, path: RelPath, name: str) -> bool:
        if not self._is_free:
            return True  # as Java imports a static member
        imports = self._codebase.imports_of(path, name)
        bound = [it.alias or name for it in imports if name in (it.name, it.alias)]
        if imports and not bound:  # the name is a part of a module's path
            return False
        return any(self._by_name(path, it) is not None for it in bound or [name])

    def _judge_name(self, path: RelPath, name: str) -> Verdict | None:
        """Of a name with no receiver."""
        meaning = self._codebase.meaning(path, name)
        if not self.target.definitions:
            return None if meaning.definitions else Verdict.LIKELY
        if meaning.is_known:
            return self._judge_meaning(meaning)
        language = self._codebase.language(path)
        if meaning.is_foreign:  # unless a bundler's alias or a changed search path hides its file
            return None if self._has_rivals or not _is_distinctive(name) else Verdict.UNCERTAIN
        if language and language.ecosystem in ("python", "go"):
            return None  # a built-in or a local name, since all others are imported
        needs_import = language is not None and language.ecosystem is not None
        if self._has_rivals or (needs_import and not _is_distinctive(name)):
            return Verdict.POSSIBLE if self._is_linked(path) else Verdict.UNCERTAIN
        return Verdict.LIKELY

    def _judge_meaning(self, meaning: Meaning) -> Verdict | None:
        is_target = any(
            it in self.target.definitions or it.symbol.kind == "declaration"
            for it in meaning.definitions
        )
        return Verdict.SURE if is_target else None

    def _judge_bare_member(self, path: RelPath, line: int) -> Verdict | None:
        """A member needs no receiver in its class's body, or anywhere in it in some languages."""
        language, around = self._codebase.language(path), self._codebase.around(path, line)
        if language and language.name in _EXPLICIT_SELF:
            in_body = not any(it.kind == "method" and it.start_line <= line for it in around)
            owners = (it for it in self.target.owners if it.path == path and it.symbol in around)
            return Verdict.SURE if language.name == "python" and in_body and any(owners) else None
        return self._by_guess(path, Guess(self._receivers.enclosing_type(path, line)), "")

    def _judge_member(self, path: RelPath, line: int, receiver: str, name: str) -> Verdict | None:
        written = receiver.replace("::", ".")
        if not (self.target.definitions or self.target.owners):
            if written.rpartition(".")[2] == self.target.qualifier:
                return Verdict.SURE
            return Verdict.UNCERTAIN if self.target.qualifier else Verdict.LIKELY
        meaning = Meaning()
        if _DOTTED.fullmatch(written):
            meaning = self._codebase.meaning(path, f"{written}.{name}")
            if self._judge_meaning(meaning) or self._is_named_by(written):
                return Verdict.SURE
        if self._is_member:
            return self._by_guess(path, self._receivers.guess(path, line, receiver), written)
        language = self._codebase.language(path)
        if meaning.is_known or meaning.is_foreign or written in ("self", "this", "cls"):
            return None
        if self._has_rivals or not _is_distinctive(name):
            return Verdict.UNCERTAIN
        is_dynamic = language and language.ecosystem in ("python", "npm")
        return Verdict.POSSIBLE if is_dynamic else Verdict.LIKELY

    def _is_named_by(self, receiver: str) -> bool:
        """Whether the receiver is called as a container that is no type, or as its module is."""
        last = receiver.rpartition(".")[2]
        for path, symbol in self.target.definitions if not self.target.owners else ():
            language = self._codebase.language(path)
            stem = path.rpartition("/")[2].partition(".")[0]
            if not (language and language.ecosystem) and last.lower() == stem.lower():
                return True
            if last == symbol.container and len(last) > 1:  # unlike Lua's customary `M`
                return True
        return False

    def _by_guess(self, path: RelPath, guess: Guess, receiver: str) -> Verdict | None:
        if guess.is_foreign:
            return None
        verdicts = [self._by_type(it) for it in guess.types]
        for verdict in (Verdict.SURE, Verdict.POSSIBLE):
            if verdict in verdicts:
                return verdict
        if verdicts and not any(verdicts):
            return None
        word = _last_word(receiver)
        is_alike = any(_last_word(it.symbol.name) == word for it in self.target.owners)
        if (is_alike or _is_distinctive(self.target.name)) and self._is_sole:
            return Verdict.LIKELY
        if not is_alike and word and self._has_rival_in(word):
            return Verdict.UNCERTAIN
        is_near = not self._has_rivals or is_alike or (not verdicts and self._is_linked(path))
        return Verdict.POSSIBLE if is_near else Verdict.UNCERTAIN

    def _judge_type(self, receiver: FileSymbol) -> Verdict | None:
        """By which definition of the name a receiver of this type gets."""
        for ancestor in self._codebase.lineage(receiver):
            if ancestor in self.target.owners:
                return Verdict.SURE
            if self._codebase.members(ancestor, self.target.name):
                if self._is_relative(ancestor):
                    return Verdict.POSSIBLE
                # A type may fit an interface without saying so.
                return Verdict.UNCERTAIN if ancestor.symbol.kind == "interface" else None
        return Verdict.UNCERTAIN

    def _has_a_link(self, path: RelPath) -> bool:
        """Whether a file imports the target's, shares its package or names its type."""
        text = self._codebase.text(path)
        return (
            path in self._homes
            or any(owner.symbol.name in text for owner in self.target.owners)
            or any(self._codebase.shares_package(path, home) for home in self._homes)
            or not self._homes.isdisjoint(self._codebase.imported_files(path))
        )


@lru_cache(1_024)
def _last_word(name: str) -> str:
    """`oven`, for `self.oven`, `big_oven` and `GasOven` alike."""
    word = _LAST_WORD.search(name[-40:])
    return word[0].lower() if word else ""


def _is_distinctive(name: str) -> bool:
    """Whether a library is unlikely to have something of that name too."""
    return bool(_SEVERAL_WORDS.search(name)) and not _COMMON_MEMBERS.fullmatch(name)
