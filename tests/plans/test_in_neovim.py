import pytest

from tests.editors.test_neovim import nvim  # noqa: F401
from tests.support.services import call, calls, says

pytestmark = pytest.mark.slow


def test_a_step_and_todos_through_code_actions(nvim, project, model):  # noqa: F811
    project.write({".pi/todo.md": "\ufeff# Mine 😀\r\n- [ ] saved"})
    edit = call("edit", path="net.py", old="send(data)", new="retry(data)")
    model.chat(calls(edit, call("write", path="lib/new.py", text="x = 1\n")), says("Done."))
    undone = nvim("""
        Open('.pi/todo.md')
        vim.api.nvim_buf_set_lines(0, -1, -1, false, { '- [ ] typed' })
        vim.cmd('PiTodo add added')
        Told('3 of 3 todos open')
        vim.api.nvim_win_set_cursor(0, { 3, 0 })
        Choose('Toggle todo')
        Showing('[x] typed')

        Open('net.py')
        local source = vim.api.nvim_get_current_buf()
        vim.api.nvim_buf_set_lines(0, 0, 0, false, { '# unsaved' })
        vim.cmd('let &ul=&ul')
        Open('.pi/plans/retry.md')
        local plan = vim.api.nvim_get_current_buf()
        vim.api.nvim_win_set_cursor(0, { 4, 0 })
        Choose('Run step 2')
        Await('the tick', function() return Text(plan):find('2. [x]', 1, true) end)
        Await('the new folder', function() return vim.uv.fs_stat('lib') end)
        vim.cmd('silent wall')
        vim.api.nvim_buf_call(source, function() vim.cmd('silent undo') end)
        Result(Text(source))
    """)
    todos = "\ufeff# Mine 😀\r\n- [ ] saved\r\n- [x] typed\r\n- [ ] added\r\n"
    assert project.read(".pi/todo.md") == todos
    assert project.read("net.py") == "# unsaved\ndef upload(data):\n    return retry(data)\n"
    assert project.read(".pi/plans/retry.md").endswith(
        "1. [ ] Retry in net.py\n2. [x] Document it\n"
    )
    assert undone == "# unsaved\ndef upload(data):\n    return send(data)\n"
    assert project.read("lib/new.py") == "x = 1\n"
