"""The failures that a user is meant to read. Anything else is a bug."""


class Refusal(Exception):
    """A request that cannot be carried out. The message names the cause and the cure."""


class BadArguments(Refusal):
    """A request that is wrongly put. The message names the argument."""


class NeedsConsent(Refusal):
    """A request that the true-or-false `argument` would allow. A front end may ask `question`."""

    def __init__(self, message: str, question: str, argument: str) -> None:
        super().__init__(message)
        self.question = question
        self.argument = argument
