"""A language server that gives an editor what a good coding agent has."""

__version__ = "0.1.0"
