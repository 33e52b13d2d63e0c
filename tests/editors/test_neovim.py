"""The plugin in a real, headless Neovim."""

import json
import subprocess
from pathlib import Path

import pytest

from tests.editors.conftest import PASTE
from tests.support.programs import CHECKOUT, require
from tests.support.services import held, says

pytestmark = pytest.mark.slow

# The top of the checkout is what a plugin manager adds.
INSTALL = f"""
vim.opt.runtimepath:prepend({json.dumps(str(CHECKOUT))})
vim.cmd.runtime('plugin/pi_lsp.lua')
vim.lsp.enable('pi_lsp')
"""


@pytest.fixture
def nvim(repo, tmp_path):
    """Runs Lua in the repository, and returns what it gave to `Result`."""

    def run(scenario, install=INSTALL):
        script = tmp_path / "scenario.lua"
        script.write_text(Path(__file__).with_name("prelude.lua").read_text() + install + scenario)
        command = [require("nvim"), "--clean", "--headless", "-l", script]
        done = subprocess.run(command, cwd=repo.root, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    return run


def test_explore_finds_unsaved_text_until_it_is_discarded(nvim):
    found, gone = nvim("""
        Open('app.py')
        vim.fn.append('$', { '', 'def walrus_tusk():', '    pass' })
        local found = Quickfix('PiExplore! walrus_tusk')
        vim.cmd('cclose | bdelete! app.py')
        Result({ found, Quickfix('PiExplore! walrus_tusk') })
    """)
    assert found == ["app.py:5"]
    assert not gone


def test_a_checkouts_modules_are_not_imported(nvim, repo, tmp_path):
    ran = tmp_path / "ran"
    repo.write({f"{name}.py": f"open({str(ran)!r}, 'w')\n" for name in ("cattrs", "numpy")})
    assert nvim("Result(Quickfix('PiExplore! retry'))")
    assert not ran.exists()


def test_explore_works_before_any_file_is_open_and_keeps_rank_order(nvim, cli):
    hits = cli.json("explore", "retry backoff request name", "--no-answer")["places"]
    ranked = [f"{hit['path']}:{hit['line']}" for hit in hits]
    assert ranked != sorted(ranked)
    assert nvim("Result(Quickfix('PiExplore! retry backoff request name'))") == ranked


def test_an_answer_opens_without_focus_and_its_locations_can_be_followed(nvim, services):
    services.chat(says("## Summary\nIt sleeps, see net/retry.py:5."))
    assert nvim("""
        Open('app.py')
        vim.cmd('PiExplore thoroughness=quick how does retry work')
        local report = Showing('It sleeps')
        local focused = report == vim.api.nvim_get_current_win()
        vim.api.nvim_set_current_win(report)
        Await('the client', function() return vim.lsp.get_clients({ bufnr = 0 })[1] end)
        vim.fn.search('see \\\\zsnet')
        vim.cmd('normal! \\29')
        Result({ focused, vim.fn.expand('%:.'), vim.fn.line('.'), #vim.lsp.get_clients() })
    """) == [False, "net/retry.py", 5, 1]


def test_read_goes_to_a_definition_or_lists_an_outline(nvim):
    assert nvim("""
        Open('app.py')
        repeat until Quickfix('PiExplore! retry with backoff')[1] -- the index is ready
        local list = vim.fn.getqflist({ id = 0 }).id
        require('pi_lsp.windows').waiting = function() return function() return true end end
        vim.cmd('PiRead retry_with_backoff')
        Await('the jump', function() return vim.fn.expand('%:.') == 'net/retry.py' end)
        local line, kept = vim.fn.line('.'), vim.fn.getqflist({ id = 0 }).id == list
        vim.cmd('pop | copen')
        Result({ line, kept, Quickfix('PiRead') })
    """) == [4, True, ["app.py:1"]]


def test_uses_lists_every_one_with_its_line(nvim, repo, services):
    calls = "".join(f"        greet('guest number {n} of the evening')\n" for n in range(200))
    repo.write({"door.py": f"from app import greet\nclass Door:\n    def open(self):\n{calls}"})
    texts = nvim("""
        Open('app.py')
        vim.fn.search('greet')
        Quickfix('PiUses')
        Result(vim.tbl_map(function(item) return item.text end, vim.fn.getqflist()))
    """)
    assert [text for text in texts if "guest" in text] == [
        f"[high] Door.open: greet('guest number {n} of the evening')" for n in range(200)
    ]
    assert not services.requests


def test_a_list_has_a_title_of_one_line_and_names_a_method_once(nvim, repo):
    repo.write({"oven.py": "class Oven:\n    def preheat(self, degrees):\n        pass\n"})
    title, text = nvim("""
        vim.fn.setline(1, { 'preheat', '    degrees' })
        Quickfix('%PiExplore!')
        Result({ vim.fn.getqflist({ title = 0 }).title, vim.fn.getqflist()[1].text })
    """)
    assert title == "PiExplore preheat degrees"
    assert text.endswith("Oven: def preheat(self, degrees)")


def test_an_empty_range_asks_and_an_empty_register_is_named(nvim):
    prompt, said = nvim("""
        local prompt
        vim.ui.input = function(options) prompt = options.prompt end
        vim.cmd('%PiExplore')
        vim.cmd('PiEdit z')
        Result({ prompt, Notes[1] })
    """)
    assert prompt.startswith("Ask where")
    assert "register z is empty" in said


def test_a_long_warning_floats_until_the_next_command(nvim):
    assert (
        nvim("""
        require('pi_lsp.progress').warn({ ('Mind the gap. '):rep(200) })
        local window = Showing('Mind the gap')
        vim.cmd.PiStatus()
        Result(vim.api.nvim_win_is_valid(window))
    """)
        is False
    )


def test_the_librarians_report_is_not_covered_by_its_warnings(nvim):
    filetype, windows = nvim("""
        Open('app.py')
        vim.cmd('PiLibrarian library=httpx focus=api how do I set a timeout')
        Await('the warnings', function()
          return vim.fn.execute('messages'):find('the report ends with')
        end)
        local report = vim.api.nvim_win_get_buf(Showing('Pass a timeout'))
        Result({ vim.bo[report].filetype, #vim.api.nvim_list_wins() })
    """)
    assert (filetype, windows) == ("markdown", 2)


def test_rule_diagnostic_and_open_rule(nvim):
    assert nvim("""
        Open('app.py')
        local found = Diagnostic('Use the logger')
        Choose('Open rule logging')
        Showing('Log, never print.')
        Result({ found.lnum, found.col, found.end_col, found.code })
    """) == [1, 4, 10, "logging"]


def test_a_pasted_edit_is_applied_and_undone_in_one_step(nvim, repo):
    original = repo.read("app.py")
    applied, undone = nvim(f"""
        Open('app.py')
        vim.fn.append('$', vim.split({json.dumps(PASTE)}, '\\n', {{ trimempty = true }}))
        vim.cmd('let &undolevels = &undolevels | 4')
        Diagnostic('will land at line 3')
        Choose('Apply edit')
        Await('the edit', function() return not Text():find('SEARCH') end)
        local applied = Text()
        vim.cmd('silent undo')
        Result({{ applied, Text() }})
    """)
    assert applied == original.replace("return name", "return name.upper()")
    assert undone == original + PASTE


def test_a_paste_inside_a_line_is_taken_out_exactly(nvim, repo):
    original, fenced = repo.read("app.py"), f"app.py\n```py\n{PASTE}```"
    results = nvim(f"""
        Open('app.py')
        local results = {{}}
        vim.fn.setreg('a', {json.dumps(fenced)}, 'c')
        for _, keys in ipairs({{ '2G^"aP', '2G$"ap', '2GV"aP', '2G^ve"aP', 'ggVj"aP' }}) do
            vim.wait(200) -- after a pause, Neovim reports a deletion before the paste
            vim.cmd('normal! ' .. keys)
            vim.fn.search('<<<<<<< SEARCH')
            Diagnostic('will land')
            Choose('Apply edit')
            Await('the edit', function() return not Text():find('SEARCH') end)
            table.insert(results, Text())
            vim.cmd('edit!')
            Await('no diagnostic', function()
                return not vim.inspect(vim.diagnostic.get(0)):find('will land')
            end)
        end
        Result(results)
    """)
    assert results == [original.replace("return name", "return name.upper()")] * 5


def test_a_shells_edit_goes_to_disk_and_is_shown_and_said_unless_the_buffer_is_unsaved(nvim, repo):
    original = repo.read("app.py")
    shown, modified, undone, warning, unsaved, buffers = nvim("""
        Open('app.py')
        Quickfix('PiExplore! greet')
        vim.cmd.cclose()
        Shell('edit', 'net/retry.py', '--old', 'sleep(1)', '--new', 'sleep(2)')
        Shell('edit', 'app.py', '--old', 'hello', '--new', 'héllo 😀')
        Told('changed app.py')
        local shown, modified = Text(), vim.bo.modified
        vim.cmd('silent undo')
        local undone = Text()
        Quickfix('PiExplore! greet')
        vim.cmd.cclose()
        local warning = Shell('edit', 'app.py', '--old', 'return name', '--new', 'return 1').stderr
        Result({ shown, modified, undone, warning, Text(), vim.fn.bufloaded('net/retry.py') })
    """)
    assert (shown, modified) == (original.replace("hello", "héllo 😀"), False)
    assert undone == original
    assert "The disk lacks this edit" in warning
    assert unsaved == original.replace("return name", "return 1")
    assert repo.read("app.py") == shown
    assert "sleep(2)" in repo.read("net/retry.py")
    assert buffers == 0


def test_a_renamed_script_is_on_disk_at_once_with_its_mode(nvim, repo):
    repo.write({"run.sh": "#!/bin/sh\necho one\n"})
    (repo.root / "run.sh").chmod(0o755)
    patch = (
        "*** Begin Patch\n*** Update File: run.sh\n*** Move to: bin/go.sh\n"
        "@@\n-echo one\n+echo two\n*** End Patch\n"
    )
    nvim(f"""
        Open('run.sh')
        vim.fn.setreg('a', {json.dumps(patch)})
        vim.cmd('PiEdit a')
        Told('edited')
        Result(true)
    """)
    assert not (repo.root / "run.sh").exists()
    assert repo.read("bin/go.sh") == "#!/bin/sh\necho two\n"
    assert (repo.root / "bin/go.sh").stat().st_mode & 0o777 == 0o755


def test_a_lone_cr_ends_no_line(nvim, repo):
    text = "# 50%\r100% done\na = 1\nb = 2\n"
    repo.write({"cr.py": text})
    nvim("""
        Open('cr.py')
        for _, pair in ipairs({ { 'a = 1', 'a = 3' }, { '100%', '90%' }, { '50%', '60%' } }) do
          local done
          require('pi_lsp.client').run('pi.edit', { path = 'cr.py', old = pair[1], new = pair[2] },
            function() done = true end)
          Await('the edit', function() return done end)
        end
        vim.cmd('silent write')
        Result(true)
    """)
    assert repo.read("cr.py") == "# 60%\r90% done\na = 3\nb = 2\n"


def test_an_edit_that_a_stopped_editor_did_not_take_never_lands(nvim, repo):
    code, error, text = nvim("""
        Open('app.py')
        vim.fn.append('$', '# unsaved')
        Quickfix('PiExplore! greet')
        vim.cmd.cclose()
        local script = 'kill -STOP $PPID; pi-lsp edit app.py --old hello --new late; code=$?;'
          .. ' kill -CONT $PPID; exit $code'
        local done
        vim.system({ 'sh', '-c', script }, {}, function(result) done = result end)
        vim.wait(90000, function() return done end)
        Quickfix('PiExplore! greet')
        Result({ done.code, done.stderr, Text(vim.fn.bufnr('app.py')) })
    """)
    assert (code, "nothing was changed" in error) == (1, True)
    assert text == repo.read("app.py") + "# unsaved\n"


def test_a_file_created_in_a_new_folder_is_on_disk(nvim, repo):
    patch = "docs/new/NOTES\n<<<<<<< SEARCH\n=======\nhello\n>>>>>>> REPLACE\n"
    nvim(f"""
        vim.fn.setreg('a', {json.dumps(patch)})
        vim.cmd('PiEdit a')
        Told('edited 1 file')
        Result(true)
    """)
    assert repo.read("docs/new/NOTES") == "hello\n"


def test_an_inferred_edit_shows_its_diff_even_with_a_bang(nvim):
    reply = "```python\ndef greet(name):\n    return name.title()\n```\n"
    text = nvim(f"""
        vim.api.nvim_list_uis = function() return {{ {{}} }} end
        Open('app.py')
        vim.fn.setreg('a', {json.dumps(reply)})
        vim.cmd('PiEdit! a')
        vim.api.nvim_set_current_win(Showing('+    return name.title()'))
        vim.api.nvim_feedkeys('\\r', 'x', false)
        Told('edited 1 file')
        Result(Text(vim.fn.bufnr('app.py')))
    """)
    assert text.strip() == "def greet(name):\n    return name.title()"


def test_a_diff_is_offered_first_and_the_changes_are_listed(nvim, repo):
    patch = "".join(
        f"{path}\n<<<<<<< SEARCH\n{old}\n=======\n{new}\n>>>>>>> REPLACE\n"
        for path, old, new in [
            ("app.py", "    return name", "    return 1"),
            ("net/retry.py", "import time", "import os"),
            ("net/retry.py", "    time.sleep(1)", "    pass"),
        ]
    )
    in_plan_mode = "app.py\n<<<<<<< SEARCH\n    return 1\n=======\n    pass\n>>>>>>> REPLACE\n"
    discarded, hunks, text, last = nvim(f"""
        vim.api.nvim_list_uis = function() return {{ {{}} }} end
        Open('app.py')
        vim.fn.setreg('a', {json.dumps(patch)})
        local function review(key)
          vim.cmd('PiEdit a')
          vim.api.nvim_set_current_win(Showing('+    return 1'))
          vim.api.nvim_feedkeys(key, 'x', false)
        end
        review('q')
        Told('discarded')
        local discarded = Text(vim.fn.bufnr('app.py'))
        review('\\r')
        Told('edited 2 files (3 changes)')
        local hunks = vim.tbl_map(function(item)
          return {{ vim.fn.fnamemodify(vim.fn.bufname(item.bufnr), ':t'), item.lnum, item.text }}
        end, vim.fn.getqflist())
        Shell('plan', 'start')
        vim.fn.setreg('a', {json.dumps(in_plan_mode)})
        vim.cmd('PiEdit! a')
        Told('Plan mode')
        Result({{ discarded, hunks, Text(vim.fn.bufnr('app.py')), Notes[#Notes] }})
    """)
    assert discarded == repo.read("app.py")
    assert text == discarded.replace("return name", "return 1")
    assert hunks == [
        ["app.py", 3, "+ return 1"],
        ["retry.py", 1, "+ import os"],
        ["retry.py", 5, "+ pass"],
    ]
    assert "Leave it with :PiPlan stop, or run a step with :PiPlan execute." in last


def test_places_gives_a_ranking_and_sends_nothing(nvim, repo, services):
    [first, *_], cancelled, loaded = nvim("""
        local places, cancelled = nil, true
        require('pi_lsp').places('greet', function() cancelled = false end)()
        require('pi_lsp').places('retry backoff', function(ranked) places = ranked end)
        Await('the places', function() return places end)
        Result({ places, cancelled, package.loaded['pi_lsp.pickers'] ~= nil })
    """)
    assert (first["path"], first["line"]) == (str(repo.root / "net/retry.py"), 4)
    assert first["symbol"] == "retry_with_backoff"
    assert (cancelled, loaded, services.requests) == (True, False, [])


def test_progress_shows_and_cancel_hangs_up(nvim, services, tmp_path):
    asked = tmp_path / "asked"
    services.chat(lambda request: asked.touch() or held())
    shown = nvim(f"""
        local shown = ''
        vim.api.nvim_echo = function(chunks)
          shown = shown .. (chunks[1] or {{ '<clear>' }})[1]
        end
        vim.cmd('PiExplore retry')
        Await('the model', function() return vim.uv.fs_stat('{asked}') end)
        Await('progress', function() return shown:find('Explore') end)
        shown = shown .. '<cancel>'
        vim.cmd.PiCancel()
        Await('the end', function() return not next(require('pi_lsp.progress').cancellable) end)
        Result(shown)
    """)
    assert "pi-lsp: Explore: " in shown
    assert not shown.endswith("<cancel><clear>")
    assert services.chats[0].hung_up.wait(30)


def test_clarify_asks_in_pickers_then_plans(nvim, services):
    questions = [{"text": "Which cache?", "options": ["Disk", "Memory"]}]
    questions.append({"text": "How large?", "options": ["Small", "Large"]})
    services.chat(says(json.dumps({"questions": questions})), says("Plan:\n1. Add it to app.py"))
    nvim("""
        local picks = { 2, 3 }
        vim.ui.select = function(items, _, chosen) chosen(items[table.remove(picks, 1)]) end
        vim.ui.input = function(_, typed) typed('Two gigabytes') end
        vim.cmd('PiClarify add a cache')
        Result(Showing('Add it to app.py'))
    """)
    for said in ("Which cache?", "Memory", "How large?", "Two gigabytes"):
        assert said in services.chats[1].prompt


def test_todos_stash_and_wiki_search(nvim, repo, home, monkeypatch):
    monkeypatch.delenv("CHEAP_MODEL")
    (home / "Documents/wiki").mkdir(parents=True)
    (page,) = nvim("""
        vim.ui.select = function(items, _, chosen) chosen(items[1]) end
        Open('net/retry.py')
        vim.cmd('PiTodo add write tests')
        Told('1 of 1 todos open')
        vim.cmd('PiTodo toggle')
        Told('0 of 1 todos open')
        vim.cmd('4,5PiStash on waiting')
        Told('stashed as')
        Result(Quickfix('PiWiki backoff'))
    """)
    assert "[x] write tests" in repo.read(".pi/todo.md")
    text = Path(page.rpartition(":")[0]).read_text()
    assert "time.sleep(1)" in text
    assert "import time" not in text
    assert "net/retry.py:4-5" in text


def test_completion_help_and_health(nvim, tmp_path):
    completions, undocumented, health = nvim("""
        local completions = vim.tbl_map(function(line)
          return vim.fn.getcompletion(line, 'cmdline')
        end, { 'PiExplore th', 'PiExplore directory=n', 'PiLibrarian focus=a', 'PiPlan s' })
        local help = io.open(vim.api.nvim_get_runtime_file('doc/pi-lsp.txt', false)[1]):read('*a')
        local undocumented = vim.tbl_filter(function(name)
          return not help:find('*:' .. name .. '*', 1, true)
        end, vim.fn.getcompletion('Pi', 'command'))
        Open('app.py')
        vim.cmd('checkhealth pi_lsp')
        Result({ completions, undocumented, Text(vim.api.nvim_win_get_buf(Showing('rules:'))) })
    """)
    assert completions == [
        ["thoroughness="],
        ["directory=net/"],
        ["focus=api"],
        ["show", "start", "stop"],
    ]
    assert not undocumented
    assert "The server is running" in health
    assert "1 loaded: logging" in health


def test_the_config_file_works_without_the_plugin(nvim, tmp_path):
    (tmp_path / "config/lsp").mkdir(parents=True)
    (tmp_path / "config/lsp/pi_lsp.lua").write_bytes((CHECKOUT / "lsp/pi_lsp.lua").read_bytes())
    install = f"vim.opt.runtimepath:prepend('{tmp_path}/config'); vim.lsp.enable('pi_lsp')\n"
    found = nvim(
        """
        Open('app.py')
        local hover = vim.fn.maparg('K', 'n')
        Result({ Quickfix("lua vim.lsp.buf.workspace_symbol('? retry_with_backoff')"), hover })
        """,
        install,
    )
    assert found == [["net/retry.py:4"], ""]
