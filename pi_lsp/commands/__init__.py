"""Every command, declared once: its name, typed arguments, typed result, help and effect.

The language server, the CLI, the MCP server and the reference page all derive from these
declarations. Nothing here knows which of them is calling.
"""

GROUPS = {
    "explore": "Find where and how this repository does something.",
    "librarian": "Research a question in documentation, on the web and in the wiki.",
    "edit": "Apply a model's edit, forgiving its form but never its content.",
    "rules": "List the project's rules, and check files against them.",
    "wiki": "Search, read, lint and add to the personal wiki.",
    "plan": "Plan read-only, then run the plan a step at a time.",
    "todo": "Keep the checklist in .pi/todo.md.",
    "kickoff": "Label points in the model's conversation, and return to them.",
    "clarify": "Turn a vague request into a few questions.",
    "status": "Show the index, plan mode and spending.",
    "report": "Show the last report again.",
}
"""`pi.wiki.search` is declared in the module `wiki`, which is imported only when it is needed."""
