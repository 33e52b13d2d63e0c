"""The code in a chat reply, and what the prose around each fence says of it. Knows no file."""

import re
from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass, replace
from typing import Self

from pi_lsp.edit.formats import Label, labels_above
from pi_lsp.edit.normalise import margin
from pi_lsp.markdown import FencedBlock, find_fences
from pi_lsp.syntax import LANGUAGES, Language, language_of
from pi_lsp.text import with_line_ending

_PROSE_CHARS = 600
_ALIASES = {"shell": "bash", "golang": "go", "c#": "csharp", "terraform": "hcl", "node": "js"}
_TRANSCRIPT = re.compile(
    r"console|\w+-session|terminal|output|std(?:out|err)|log|pycon|traceback|irb"
)
_PROMPT = re.compile(r"\s*(?:\$ \w|>>> |Traceback \(|In \[\d+\]:|PS>|irb\()")
_EXAMPLE = re.compile(
    r"\b(?:example|for instance|e\.g\.|usage|(?:use|call|invoke|run|test|try) (?:it|them|this|that)"
    r"|(?:can|could|may) (?:now |then )?(?:be )?(?:use|call|invoke|run)|outputs?|prints?|you.ll see"
    r"|should see|results? in|then run|alternative(?:ly)?|current(?:ly)?|don.t|do not|wrong|bad"
    r"|avoid|remove|delete|naive|buggy|incorrect|insecure|relevant|pseudo-?code|equivalent to"
    r"|comes from|your own|what(?: is|.s)? happen\w+"
    r"|(?:bug|problem|issue|error|culprit) (?:is|lies|occurs|happens) (?:in|here|at|with))\b",
    re.IGNORECASE,
)
_CHANGES = re.compile(
    r"\b(?:replac|updat|chang|modif|rewrit|fix|correct|revis|add|creat|put|insert|save|become"
    r"|refactor|restructur|simplify|renam|extend|adjust|implement |let (?!me)|make (?!sure)"
    r"|forget to|^\W*(?:\d\W+)?(?:(?:and|then|also) )*(?:import|export) )",
    re.IGNORECASE,
)
_USES_IN_FILE = re.compile(r"\b(?:use|call) (?:it|them|this) (?:in|from) \S+\.\w", re.IGNORECASE)
_ADDS = re.compile(r"\b(?:add|define|declare|insert|append|import\b)", re.IGNORECASE)
_OPTION = re.compile(
    r"\b(?:option|approach|solution|alternative|variant) [1-4A-D]\b", re.IGNORECASE
)
_SHOWS_OLD = re.compile(
    r"\b(?:replac\w+|chang\w+|swap|instead of|before|old|original|current\w*|existing|find|from)\b",
    re.IGNORECASE,
)
_SHOWS_NEW = re.compile(
    r"(?:(?:and|then|now) )*(?:(?:replace|change|swap|update|rewrite) (?:\w+ ){0,2})?"
    r"(?:with|to|by|for|into)(?: (?:this|these|the following)(?: \w+){0,2})?"
    r"|after(?: the \w+)?|(?:new|updated|fixed|corrected)(?: code| version)?|replacement"
    r"|(?:it )?(?:becomes|should (?:be|become|read))|(?:use|write|do)(?: this)?(?: instead)?",
    re.IGNORECASE,
)
_REPLACES_IT = re.compile(
    r"(?:(?:replace|change|rewrite) (?:it|this|that)(?: line)? (?:with|to|as)(?: this)?"
    r"|(?:it|this|that|which) should (?:be|become|read))(?: instead)?\W*$",
    re.IGNORECASE,
)
_PRESENTS = (
    r"\b(?:updated|new|revised|corrected|fixed|final|replace|rewritten)(?: file| version of)? [`*]*"
)
_CREATES = r"\b(?:create|new file|save (?:\w+ ){1,2}(?:as|to|in))\b[\w ,:]{0,40}?[`*\n ]+"
_PLACES_IN = r"(?<!like )(?<!as )(?<!similar )\b(?:in|to|into|update|modify|change|edit|fix) [`*]*"
_CHANGES_A_PART = re.compile(
    r"\b(?:replace|update|change|modify|rewrite|fix)\b.*\b(?:function|method|class|line)",
    re.IGNORECASE,
)
_PATH_COMMENT = re.compile(r"\s*(?:#|//|--|/\*|<!--|;)\s*(?:[Ii]n\s+)?(?P<rest>.*)")


@dataclass(frozen=True)
class Snippet:
    """The code of one fence. `rows` are those of the reply that it takes, counted from 0."""

    lines: Sequence[str]
    rows: range
    prose: str = ""
    """What stands between it and the fence above."""
    labels: tuple[Label, ...] = ()
    info: str = ""
    """The first word after the fence's marker, in lower case."""
    header: Label | None = None
    """The path in a comment on its first line."""
    old: Sequence[str] | None = None
    """The fence above, if the prose says to replace that with this."""
    closed: bool = True
    is_fenced: bool = True
    may_be_example: bool = True
    """False to read it as an edit, whatever the prose says."""

    @property
    def language(self) -> Language | None:
        name = _ALIASES.get(self.info, self.info)
        return LANGUAGES.get(name) or language_of(f"snippet.{name}") or language_of(name)

    @property
    def lead_in(self) -> str:
        """The last sentence before it that is more than a path."""
        sentences = re.split(r"(?<=[.!?])\s+(?=[A-Z])|\n", self.prose)
        return next((it for it in sentences[::-1] if " " in it.strip() or it.endswith(":")), "")

    @property
    def is_transcript(self) -> bool:
        first = next((line for line in self.lines if line.strip()), "")
        return bool(_TRANSCRIPT.fullmatch(self.info) or _PROMPT.match(first))

    @property
    def is_shell(self) -> bool:
        return self.language == LANGUAGES["bash"]

    @property
    def is_example(self) -> bool:
        """The prose shows it, and does not ask for it."""
        is_shown = self.may_be_example and _EXAMPLE.search(self._plain_words) is not None
        return is_shown and not self.is_asked_for

    @property
    def is_asked_for(self) -> bool:
        return bool(_CHANGES.search(self._plain_words) or _USES_IN_FILE.search(self.lead_in))

    @property
    def option(self) -> str:
        """As in "option 2", if it is one of several ways to do one thing."""
        return "".join(_OPTION.findall(self.prose)[-1:]).lower()

    @property
    def _plain_words(self) -> str:
        """The lead-in without code, paths and asides."""
        return re.sub(r"`[^`]*`|\([^()]* [^()]* [^()]*\)|\S*[./]\w\S*", "", self.lead_in)

    def presents(self, path: str) -> bool:
        """Whether the prose ends as in "Here is the updated `path`:"."""
        name = re.escape(path.rpartition("/")[2])
        ending = rf"{_PRESENTS}[\w./-]*{name}[`*]*(?: file)?(?: with(?: \w+){{0,2}})?\W*$"
        return re.search(ending, self.prose[-200:], re.IGNORECASE) is not None

    def places_in(self, path: str) -> bool:
        """Whether the lead-in says that it is for that file, as in "In `path`:"."""
        return re.search(_PLACES_IN + re.escape(path), self.lead_in, re.IGNORECASE) is not None

    def creates(self, path: str) -> bool:
        """Whether the prose says to make a file of that name."""
        return re.search(_CREATES + re.escape(path), self.prose, re.IGNORECASE) is not None

    def says_it_changes(self, path: str) -> bool:
        """Whether the prose speaks of a part of the file, which must then exist."""
        return not self.creates(path) and _CHANGES_A_PART.search(self.lead_in) is not None

    def without_header(self) -> Self:
        has_gap = len(self.lines) > 1 and not self.lines[1].strip()
        return replace(self, lines=self.lines[2 if has_gap else 1 :])


def says_to_add(prose: str) -> bool:
    return _ADDS.search(prose) is not None


def read_snippets(text: str, taken: Set[int] = frozenset()) -> list[Snippet]:
    """Those outside the `taken` rows. Text with no fence is one, as a Copy button gives it."""
    text = with_line_ending(text.removeprefix("\ufeff"))
    lines = text.removesuffix("\n").split("\n")
    snippets: list[Snippet] = []
    for snippet in _fenced(text, lines):
        if not taken.isdisjoint(snippet.rows):
            continue
        if snippets and snippets[-1].old is None and _is_pair(snippets[-1], snippet):
            above, is_outright = snippets.pop(), _REPLACES_IT.search(snippet.prose)
            snippet = replace(
                snippet,
                old=above.lines,
                rows=range(above.rows.start, snippet.rows.stop),
                prose=f"{above.prose}\n{snippet.prose}" if is_outright else above.prose,
                labels=above.labels,
                header=snippet.header or above.header,
            )
        snippets.append(snippet)
    if snippets or taken:
        return snippets
    return [Snippet(lines, range(len(lines)), header=_header(lines), is_fenced=False)]


def _fenced(text: str, lines: Sequence[str]) -> Iterator[Snippet]:
    floor = 0
    for block in find_fences(text):
        first, stop = block.lines.start - 1, block.lines.stop - 1
        closed = block.closed
        code = _code(block, lines[first], lines[first + 1 : stop - closed])
        yield Snippet(
            code,
            range(first, stop),
            "\n".join(lines[floor:first])[-_PROSE_CHARS:].strip(),
            labels_above(lines, first + 1, floor),
            "".join(re.findall(r"^[\w+#-]+", block.fence.info)).lower(),
            _header(code),
            closed=closed,
        )
        floor = stop


def _code(block: FencedBlock, opening: str, lines: Sequence[str]) -> list[str]:
    """Without the quote marks or the list item's indentation that the fence has too."""
    if block.fence.quoted:
        return [re.sub(r"^\s*> ?", "", line) for line in lines]
    indent = margin(opening)
    if all(line.startswith(indent) or not line.strip() for line in lines):
        return [line.removeprefix(indent) for line in lines]
    return list(lines)


def _header(code: Sequence[str]) -> Label | None:
    comment = _PATH_COMMENT.match(code[0]) if code and not code[0].startswith("#!") else None
    labels = labels_above([f"# {comment['rest']}"], 1, 0) if comment else ()
    return next((label for label in labels if label.sure), None)


def _is_pair(above: Snippet, below: Snippet) -> bool:
    between = " ".join(re.findall(r"[^\W\d]+", below.prose))
    if _SHOWS_NEW.fullmatch(between) and _SHOWS_OLD.search(above.prose[-200:]):
        return True
    return _REPLACES_IT.search(below.prose) is not None and not above.is_transcript
