"""Every command, declared once: its name, typed arguments, typed result, help and effect.

The language server, the CLI, the MCP server and the reference page all derive from these
declarations. Nothing here knows which of them is calling.
"""
