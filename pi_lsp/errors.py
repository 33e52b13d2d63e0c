"""The failures that a user is meant to read. Anything else is a bug."""


class Refusal(Exception):
    """A request that cannot be carried out. The message names the cause and the cure."""


class BadArguments(Refusal):
    """A request that is wrongly put. The message names the argument."""
