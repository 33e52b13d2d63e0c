"""Runs a shell's or an agent's command inside the editor's server, where the unsaved text is.

One connection carries one command, as lines of JSON: the request, then any `progress` and
`preview` events, then a `result` or an `error`. Closing the connection cancels the command.
Nothing here knows the Language Server Protocol or MCP.
"""

LINE_LIMIT = 256 * 1024 * 1024
