"""A language server that gives an editor what a good coding agent has."""

__version__ = "0.2.0"
