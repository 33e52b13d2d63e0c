"""The last answered conversation of each command, kept so that a follow-up can continue it.

It is not in the journal's tree: there the librarian's web pages could reach a model that edits.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from pi_lsp.errors import Refusal
from pi_lsp.workspace import replace_file, state_folder, state_refusal

FORMAT = 1

Asker = Literal["explore", "librarian"]


@dataclass(frozen=True)
class Thread:
    """A conversation that can be continued.

    `messages` are exactly those that the model had, so that a provider's cache serves them again.
    `state` is the command's own JSON, such as the evidence that citations are checked against.
    """

    questions: list[str]
    messages: list[dict[str, Any]]
    state: Mapping[str, Any]


def last_thread(root: Path, asker: Asker) -> Thread:
    """Refuses when there is none."""
    try:
        match json.loads(_location(root, asker).read_bytes()):
            case {"version": 1, "questions": [*questions], "messages": [*messages], "state": state}:
                return Thread(questions, messages, state)
    except (FileNotFoundError, ValueError):
        pass
    except OSError as error:
        raise state_refusal(error) from error
    raise Refusal(
        f"There is nothing to follow up: no model has answered pi.{asker} here yet."
        " Ask a new question first."
    )


def keep_thread(root: Path, asker: Asker, thread: Thread) -> list[str]:
    """The answer is there by now, so a failure is returned as a warning."""
    location = _location(root, asker)
    try:
        location.parent.mkdir(0o700, parents=True, exist_ok=True)  # it holds the user's code
        replace_file(location, json.dumps({"version": FORMAT, **vars(thread)}).encode())
    except OSError as error:
        return [f"This answer cannot be followed up. {state_refusal(error)}"]
    return []


def _location(root: Path, asker: Asker) -> Path:
    return state_folder(root) / "threads" / f"{asker}.json"
