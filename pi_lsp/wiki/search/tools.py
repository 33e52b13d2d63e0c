"""The wiki as a model's tools."""

from typing import Annotated

from pi_lsp import limits
from pi_lsp.agent import Tool, tool
from pi_lsp.config import Settings
from pi_lsp.providers import keys_in, mask
from pi_lsp.usage import Meter
from pi_lsp.wiki.search.ranking import search_wiki
from pi_lsp.wiki.vault.read import excerpt, read_page
from pi_lsp.wiki.vault.titles import titles_of
from pi_lsp.wiki.wiki import Wiki


class WikiTools:
    """For one run. `returned` has the title of each page that a tool gave, by path."""

    def __init__(self, wiki: Wiki, settings: Settings, meter: Meter) -> None:
        self._wiki = wiki
        self._settings = settings
        self._meter = meter
        self.returned: dict[str, str] = {}
        self.warnings: list[str] = []

    def tools(self) -> list[Tool]:
        return [tool(self.wiki_search), tool(self.wiki_read)]

    async def wiki_search(self, query: str) -> str:
        """Search the user's own wiki of earlier research. Gives pages' paths and snippets."""
        results = await search_wiki(self._wiki, self._settings, self._meter, query, for_model=True)
        self.warnings += [warning for warning in results.warnings if warning not in self.warnings]
        self.returned |= {hit.path: hit.title for hit in results.pages}
        listed = (f"{hit.path}: {hit.title}\n{hit.snippet}" for hit in results.pages)
        return "\n\n".join(listed) or "No page matches."

    def wiki_read(
        self,
        path: Annotated[str, "A page's path or name."],
        line: Annotated[int, "Where to go on in a page that was cut."] = 1,
    ) -> str:
        """Read one page of the user's wiki."""
        page = read_page(self._wiki.vault(), path)
        part = excerpt(page.path, mask(page.text, keys_in(self._settings)), line, limits.PAGE_CHARS)
        self.returned[page.path] = titles_of(page).title
        more = f"\n[Cut short. Go on with line={part.next_line}.]" if part.next_line else ""
        return f"{page.path}\n\n{part.text}{more}"
