"""The one subagent loop: a model, typed tools, and the limits that end a run.

Features bring their own prompts and tools. This package knows none of them, and no workspace.
"""

from pi_lsp.agent.ask import ask_json
from pi_lsp.agent.runner import Budget, Ending, Outcome, run
from pi_lsp.agent.tools import Tool, tool
from pi_lsp.providers import Message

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


def system(text: str) -> Message:
    return {"role": "system", "content": text}


def user(text: str) -> Message:
    return {"role": "user", "content": text}
