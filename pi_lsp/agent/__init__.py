"""The one model loop: a model, typed tools, and the limits that end a run.

`runner` is the loop, and `ask` is one question without tools. Both get each reply from
`conversation`, which `window` keeps inside the model's context and `draft` shows as it comes.
`journal` and `tree` record past runs, and `follow_up` keeps the last one.

Features bring their own prompts and tools. This package knows none of them, and no source file.
"""

from typing import TYPE_CHECKING

from pi_lsp import lazy

if TYPE_CHECKING:
    from pi_lsp.agent.ask import ask_json, ask_list as ask_list
    from pi_lsp.agent.conversation import Budget, system, user
    from pi_lsp.agent.draft import Draft as Draft
    from pi_lsp.agent.follow_up import (
        Thread as Thread,
        keep_thread as keep_thread,
        last_thread as last_thread,
    )
    from pi_lsp.agent.journal import (
        Journal as Journal,
        RunRecord as RunRecord,
    )
    from pi_lsp.agent.profiles import window_of as window_of
    from pi_lsp.agent.runner import Ending, Outcome, RunFailed as RunFailed, run
    from pi_lsp.agent.tools import Tool, tool
    from pi_lsp.agent.tree import Tree as Tree
    from pi_lsp.providers import Message
else:
    __getattr__ = lazy.exports(__name__)

__all__ = [
    "Budget",
    "Ending",
    "Message",
    "Outcome",
    "Tool",
    "ask_json",
    "run",
    "system",
    "tool",
    "user",
]
