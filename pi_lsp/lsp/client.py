"""What the editor has said of itself: its name, its capabilities and its options."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from pi_lsp.commands import arg, parameters, parse_arguments
from pi_lsp.errors import Refusal

Delivery = Literal["report", "result"]


@dataclass(frozen=True)
class Options:
    """A repository can supply these, so they hold nothing that could do harm."""

    delivery: Delivery = arg(
        "`report` shows results as Markdown files and errors as messages;"
        " `result` leaves both to the client.",
        "report",
    )
    rules_notice: Literal["error", "warning", "information", "hint", "off"] = arg(
        "The severity of the line that names the rules for a file.", "hint"
    )
    previews: bool = arg(
        "With `result` delivery, send `pi/preview` with the ranked files before a model's answer.",
        False,
    )
    drafts: bool = arg(
        "Send `pi/draft` while a model writes its answer: `text` to add, or with `replace` to show"
        " instead; at the end `done`, with any `report`. Otherwise its last words are progress.",
        False,
    )
    empty_file_has_a_line: bool = arg(
        "For Neovim, whose empty buffer holds one line: a new file's text replaces that line.",
        False,
    )
    opens_beside: bool = arg(
        "The editor opens a document beside the code when told not to take the focus, so a late"
        " report is opened rather than announced.",
        False,
    )
    file_notices: bool = arg(
        "After a write to disk, send `pi/filesChanged` with the `uris` to reload and a `message`"
        " to show, if any. Otherwise the server shows the message.",
        False,
    )


def read_options(current: Options, raw: object) -> tuple[Options, list[str]]:
    """`current` with each good value of `raw`, and a message for each bad one."""
    problems = []
    for parameter in parameters(Options):
        if isinstance(raw, dict) and raw.get(parameter.key) is not None:
            try:
                parsed = parse_arguments(Options, {parameter.key: raw[parameter.key]})
                current = replace(current, **{parameter.name: getattr(parsed, parameter.name)})
            except Refusal as refusal:
                problems.append(f"The option {refusal}")
    return current, problems


@dataclass(frozen=True)
class Client:
    """The parameters of `initialize`, as plain JSON: a newer protocol's values must not fail it."""

    params: Mapping[str, object] = field(default_factory=dict)

    def get(self, path: str) -> Any:
        """The value at a dotted path, or None."""
        value: Any = self.params
        for key in path.split("."):
            value = value.get(key) if isinstance(value, Mapping) else None
        return value

    def offers(self, capability: str) -> bool:
        return self.get(f"capabilities.{capability}") not in (None, False, [])

    def lists(self, capability: str, item: str) -> bool:
        items = self.get(f"capabilities.{capability}")
        return isinstance(items, list) and item in items

    @property
    def name(self) -> str:
        return str(self.get("clientInfo.name")).lower()

    @property
    def is_helix(self) -> bool:
        return self.name == "helix"

    @property
    def is_neovim(self) -> bool:
        return self.name == "neovim"

    @property
    def is_vscode(self) -> bool:
        """Each of its builds has a name of its own, so it is known by what its library offers."""
        handling = self.get("capabilities.workspace.workspaceEdit.failureHandling")
        parser = self.get("capabilities.general.markdown.parser")
        return (handling, parser) == ("textOnlyTransactional", "marked")

    @property
    def takes_document_changes(self) -> bool:
        """Neovim does not say so, but lists file operations, which only that form can hold."""
        edit = "workspace.workspaceEdit"
        return self.offers(f"{edit}.documentChanges") or self.offers(f"{edit}.resourceOperations")

    def resolves(self, part: str) -> bool:
        """Whether that part of a code action may be left until the action is chosen."""
        action = "textDocument.codeAction"
        resolved = self.lists(f"{action}.resolveSupport.properties", part)
        return resolved and self.offers(f"{action}.dataSupport")

    def name_of(self, command: str) -> str:
        """As the user types or chooses it. One that `commandNames` lacks is run in a shell."""
        names = self.get("initializationOptions.commandNames")
        if isinstance(names, Mapping):
            return str(names.get(command) or f"`pi-lsp {' '.join(command.split('.')[1:])}`")
        return f":lsp-workspace-command {command}" if self.is_helix else command

    @property
    def reload_hint(self) -> str:
        """A sentence to append, for the editors that go on showing a file's old text."""
        if self.is_helix:  # its :reload-all would discard the unsaved changes of other buffers
            return " :reload in its buffer shows it."
        return " :checktime shows it." if self.is_neovim else ""
