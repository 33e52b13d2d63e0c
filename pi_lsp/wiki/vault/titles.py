"""What a page is called. Quick enough for every page of a large vault."""

import re
from dataclasses import dataclass

import yaml

from pi_lsp.markdown import split_frontmatter
from pi_lsp.text import File
from pi_lsp.wiki.vault.names import stem

_TITLE_CHARS = 200
_PROPERTY_CHARS = 2_000
_H1 = re.compile(r"\s*+(?:#[ \t]++([^\r\n]++)|([^\r\n]++)(?:\r\n?|\n)=++[ \t]*+(?![^\r\n]))")
_PROPERTY = re.compile(
    r"(?<![^\r\n])(title|alias(?:es)?)[ \t]*+:[^\r\n]*+(?:[\r\n]++[ \t-][^\r\n]*+)*+", re.IGNORECASE
)


@dataclass(frozen=True)
class Titles:
    title: str
    """The opening H1, or else the `title` property, or else the file's name."""
    aliases: tuple[str, ...]
    content_start: int
    """The offset after the frontmatter and that H1."""


def titles_of(file: File) -> Titles:
    parts = split_frontmatter(file.text)
    entries = _PROPERTY.finditer(file.text, *parts.frontmatter) if parts.frontmatter else ()
    named = {match[1].lower(): _values(match[0]) for match in entries}
    aliases = (*named.get("title", ()), *named.get("aliases", ()), *named.get("alias", ()))
    heading = _H1.match(file.text, parts.body_start)
    if heading is None:
        title = (named.get("title") or [stem(file.path)])[0]
        return Titles(title[:_TITLE_CHARS], aliases, parts.body_start)
    title = re.sub(r"\s#+$", "", (heading[1] or heading[2])[:_TITLE_CHARS].strip())
    return Titles(title.strip(), aliases, heading.end())


def _values(entry: str) -> list[str]:
    """Read alone, so that a fault elsewhere in the frontmatter does not matter."""
    written = entry[:_PROPERTY_CHARS].partition(":")[2].expandtabs(2)
    try:
        value = yaml.load(written, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError, ValueError, OverflowError):
        value = {}
    if isinstance(value, dict):  # `title: Note: on colons`
        value = written
    values = value if isinstance(value, list) else [value]
    return [" ".join(item.split()) for item in values if isinstance(item, str) and item.strip()]
