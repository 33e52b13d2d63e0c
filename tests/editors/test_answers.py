"""Answers as they are written, their citations and follow-ups, in real Neovim and Helix."""

import threading

import pytest

from tests.editors.test_helix import helix, languages  # noqa: F401
from tests.editors.test_neovim import nvim  # noqa: F401
from tests.support.services import Response, call, calls, says, streams

pytestmark = pytest.mark.slow


def test_neovim_streams_lists_the_citations_first_and_follows_up(nvim, services):  # noqa: F811
    seen = threading.Event()
    services.route("/seen", lambda request: seen.set() or Response({}))
    services.chat(
        calls(call("read", path="app.py"), text="Let me look. "),
        streams("## Summary\nIt is 😀 ", seen, "in app.py:3."),
        says("No, never."),
        says("From the docs."),
        says("Since 1.0."),
    )
    result = nvim(f"""
        Open('app.py')
        vim.cmd('PiFollowUp and then')
        Told('nothing to follow up')
        repeat until Quickfix('PiExplore! retry with backoff')[1] -- the index is ready
        local ranked = Quickfix('PiExplore retry with backoff')
        local window = Showing('It is 😀')
        local draft = Text(vim.api.nvim_win_get_buf(window))
        local focused = window == vim.api.nvim_get_current_win()
        local tcp = vim.uv.new_tcp()
        tcp:connect('127.0.0.1', {services.url.rpartition(":")[2]}, function()
          tcp:write('GET /seen HTTP/1.0\\r\\n\\r\\n')
        end)
        local same = Showing('Usage:') == window
        local first = Await('the citations', function()
          local item = vim.fn.getqflist()[1]
          return item.text:find('cited') and item
        end)
        vim.cmd('cclose | PiFollowUp does it expire')
        Showing('No, never.')
        vim.cmd('PiLibrarian timeouts')
        Showing('Usage:')
        Await('the report', function()
          return require('pi_lsp.windows').is_report(vim.api.nvim_win_get_buf(Showing('the docs')))
        end)
        vim.cmd('PiFollowUp since when')
        Showing('Since 1.0.')
        Result({{ ranked[1], draft, focused, same, first.lnum, first.text }})
    """)
    assert result == [
        "net/retry.py:4",
        "## Summary\nIt is 😀\n",
        False,
        True,
        3,
        "[cited] greet: return name",
    ]
    assert "in app.py:3." in services.chats[2].prompt
    assert "From the docs." in services.chats[4].prompt


def test_helix_shows_the_words_as_progress_and_follows_up(helix, services):  # noqa: F811
    seen = threading.Event()
    services.chat(streams("It sleeps a second ", seen, "each time."), says("No, never."))
    helix.type(" ia")
    helix.enter("how does retry work")
    helix.shows("Writing: It sleeps a second")
    seen.set()
    helix.shows("each time")
    helix.type(" if")
    helix.enter("does it expire")
    helix.shows("No, never")
    assert "each time." in services.chats[1].prompt and "does it expire" in services.chats[1].prompt
