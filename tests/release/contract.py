"""What a program written against pi-lsp can rely on, as facts: each a subject and a statement.

Each surface is read as its users meet it. `contract.json` holds what the release gave.
"""

import dis
import enum
import importlib
import inspect
import json
import pkgutil
import re
import subprocess
from pathlib import Path
from typing import Literal, get_args, get_origin

import yaml

import pi_lsp
from docs.generate_reference import TYPE_NAMES
from tests.support.programs import CHECKOUT, require

RECORD = Path(__file__).with_name("contract.json")
STORED = Path(__file__).with_name("stored")
REFERENCE = CHECKOUT / "docs/reference.md"
MANIFEST = CHECKOUT / "editor-clients/vscode/package.json"

_DEMAND = "requires "


def broken_promises(released, current):
    """What is gone, and what an old subject newly requires. Other additions are free."""
    subjects = {subject for subject, _ in released}
    gone = {fact for fact in released - current if not fact[1].startswith(_DEMAND)}
    demands = {fact for fact in current - released if fact[1].startswith(_DEMAND)}
    return [f"gone: {subject} {statement}" for subject, statement in sorted(gone)] + [
        f"new: {subject} {statement}"
        for subject, statement in sorted(demands)
        if subject in subjects
    ]


def released(surface):
    recorded = json.loads(RECORD.read_text("utf-8"))[surface]
    return {(subject, said) for subject, statements in recorded.items() for said in statements}


def python_facts():
    for package in pkgutil.iter_modules(pi_lsp.__path__, "pi_lsp."):
        if package.ispkg:
            yield from module_facts(importlib.import_module(package.name))


def module_facts(module):
    for name in getattr(module, "__all__", ()):
        yield module.__name__, f"exports {name}"
        subject, value = f"{module.__name__}.{name}", getattr(module, name)
        if get_origin(value) is Literal:
            yield from ((subject, f"may be {choice}") for choice in get_args(value))
        elif inspect.isclass(value) and value.__module__.startswith(module.__name__.split(".")[0]):
            yield from _class_facts(subject, value)
        elif inspect.isfunction(inspect.unwrap(value)):
            yield from _call_facts(subject, value)


def _class_facts(subject, kind):
    package = kind.__module__.split(".")[0]
    own = [base for base in kind.__mro__ if base.__module__.split(".")[0] == package]
    names = {name for base in own for name in (*vars(base), *inspect.get_annotations(base))}
    initializer = next((vars(base)["__init__"] for base in own if "__init__" in vars(base)), None)
    if initializer and initializer.__module__ != "typing":  # a Protocol has typing's
        yield from _call_facts(subject, kind)
        steps = dis.get_instructions(initializer)
        names |= {step.argval for step in steps if step.opname == "STORE_ATTR"}
    elif issubclass(kind, tuple):
        yield from _call_facts(subject, kind)
    if issubclass(kind, BaseException):
        yield from ((subject, f"is a {base.__name__}") for base in kind.__mro__[1:-2])
    if issubclass(kind, enum.Enum):
        yield from ((subject, f"has {member.name} = {member.value}") for member in kind)
    for name in (name for name in names if not name.startswith("_")):
        yield subject, f"has {name}"
        if inspect.isroutine(member := getattr(kind, name, None)) and callable(member):
            yield from _call_facts(f"{subject}.{name}", member)


def _call_facts(subject, function):
    yield subject, "is awaited" if inspect.iscoroutinefunction(function) else "is called"
    parameters = [p for p in inspect.signature(function).parameters.values() if p.name != "self"]
    for position, parameter in enumerate(parameters, 1):
        name, kind, default = parameter.name, parameter.kind, parameter.default
        if kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            yield subject, f"takes any {kind.description} arguments"
            continue
        if kind != parameter.KEYWORD_ONLY:
            yield subject, f"takes {name} as argument {position}"
        if kind != parameter.POSITIONAL_ONLY:
            yield subject, f"takes {name}="
        if default is parameter.empty:
            yield subject, f"{_DEMAND}{name}"
        elif type(default) in (bool, int, float, str, type(None)):
            yield subject, f"defaults {name} to {default!r}"


def reference_facts(page):
    """Settings, options, arguments and result fields, from the page that the declarations make."""
    records = dict(re.findall(r"(?m)^- (\w+): `(.*)`", page))
    for heading, body in re.findall(r"(?ms)^##+ `?([^`\n]+)`?\n(.*?)(?=^##|\Z)", page):
        rows = re.findall(r"(?m)^- `([^`]+)`(?: \((.*?)\))?: (.*)", body)
        for position, (name, kind, meaning) in enumerate(rows):
            yield heading, f"takes {name}"
            if heading.startswith("pi.") and position == 0:
                yield heading, f"takes {name} first"
            if kind:
                yield from ((heading, f"takes {name} as {it}") for it in _kinds(kind))
            if default := re.search(r"Default: `([^`]*)`\.$", meaning):
                yield heading, f"defaults {name} to {default[1]}"
            elif heading.startswith("pi.") and kind == "boolean":
                yield heading, f"defaults {name} to false"
            if meaning.endswith("Required."):
                yield heading, f"{_DEMAND}{name}"
        if result := re.search(r"(?m)^Result: `(.*)`", body):
            fields = _fields(_spelled_out(result[1], records))
            yield from ((heading, f"gives {field}") for field in fields)


def _spelled_out(shape, records):
    return re.sub(r"\b[A-Z]\w+", lambda name: _spelled_out(records[name[0]], records), shape)


def _kinds(words):
    """One for each choice or field, so that a further one is an addition."""
    for recorded, name in TYPE_NAMES.items():
        words = words.replace(name, recorded)
    if listing := re.fullmatch(r"(.*?)(one of |\{)(.*?)\}?", words):
        return [f"{listing[1]}{item}" for item in listing[3].split(", ")]
    return [words]


def _fields(shape):
    """`{a, b: [{c}]}` has `a`, `b` and `b.c`."""
    outer, name = [], ""
    for token in re.findall(r"\w+|[{}]", shape):
        if token == "{":
            outer.append(name)
        elif token == "}":
            outer.pop()
        else:
            name = token
            yield ".".join([*outer[1:], name])


def help_facts(cli, *words):
    """The subcommands and flags that `--help` shows, from `pi-lsp WORDS` down."""
    subject, text = " ".join(["pi-lsp", *words]), cli(*words, "--help").out
    yield from flag_facts(subject, text)
    listing = text.partition("\nCommands:\n")[2].partition("\n\n")[0]
    for name in re.findall(r"(?m)^  (\S+)", listing):
        yield subject, f"has {name}"
        yield from help_facts(cli, *words, name)


def flag_facts(subject, text):
    for option in re.findall(r"(?m)^  (-\S+(?: \S+)*)", text.partition("\nOptions:\n")[2]):
        flags = re.findall(r"(?<![\w-])--?[a-z][\w-]*", option)
        value = "" if option.split()[-1].startswith("-") else " VALUE"
        yield from ((subject, f"takes {flag}{value}") for flag in flags)
        for choices in re.findall(r"\[(\S*\|\S*)\]", option):
            yield from ((subject, f"takes {flags[0]} {choice}") for choice in choices.split("|"))


def result_facts(subject, value, field=""):
    """The JSON type of each field of a real result. A null says nothing of the type."""
    if field:
        yield subject, f"gives {field}"
    if isinstance(value, dict):
        for name, item in value.items():
            yield from result_facts(subject, item, f"{field}.{name}".lstrip("."))
    elif isinstance(value, list):
        for item in value if field != "warnings" else ():  # a warning may go
            yield from result_facts(subject, item, f"{field}[]")
    elif value is not None:
        kind = "number" if type(value) in (int, float) else type(value).__name__
        yield subject, f"gives {field} as a {kind}"


def tool_facts(tools):
    """`tools` are MCP's, as JSON."""
    for tool in tools:
        yield from schema_facts(tool["name"], tool["inputSchema"])
        if tool["annotations"]["readOnlyHint"]:
            yield tool["name"], "only reads"


def schema_facts(subject, schema):
    yield subject, f"is of type {schema['type']}"
    yield from ((subject, f"may be {choice}") for choice in schema.get("enum", ()))
    yield from ((subject, f"{_DEMAND}{name}") for name in schema.get("required", ()))
    if "default" in schema:
        yield subject, f"defaults to {schema['default']}"
    if "items" in schema:
        yield from schema_facts(f"{subject}[]", schema["items"])
    for name, inner in schema.get("properties", {}).items():
        yield from schema_facts(f"{subject}.{name}", inner)


def vscode_facts(manifest):
    contributes = manifest["contributes"]
    yield from (("VS Code", f"has {it['command']}") for it in contributes["commands"])
    for name, schema in contributes["configuration"]["properties"].items():
        yield from schema_facts(name, schema)


def hook_facts():
    for hook in yaml.safe_load((CHECKOUT / ".pre-commit-hooks.yaml").read_text("utf-8")):
        yield "pre-commit", f"has {hook['id']}"


_NEOVIM = """
vim.opt.runtimepath:prepend(_G.arg[1])
vim.cmd.runtime('plugin/pi_lsp.lua')
local commands = {}
for name, command in pairs(vim.api.nvim_get_commands({})) do
  if name:find('^Pi') then
    local words = vim.fn.getcompletion(name .. ' ', 'cmdline')
    commands[name] = { bang = command.bang, range = command.range, words = words }
  end
end
io.stdout:write(vim.json.encode(commands))
"""


def neovim_facts(root):
    """Each command of a real Neovim, with the actions and options that it completes."""
    command = [require("nvim"), "--clean", "--headless", "-l", "-", CHECKOUT]
    done = subprocess.run(command, cwd=root, input=_NEOVIM, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    for name, about in json.loads(done.stdout).items():
        yield "Neovim", f"has :{name}"
        yield from ((f":{name}", f"takes a {it}") for it in ("bang", "range") if about.get(it))
        yield from ((f":{name}", f"takes {word}") for word in about["words"])
