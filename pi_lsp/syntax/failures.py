"""The ways in which parsing fails. Each should cost its caller one file at most."""


class ParseTimeout(Exception):
    """A parse or a query used up its time and was stopped. The worker is still sound."""


class BadQuery(Exception):
    """A tree-sitter query does not compile for a grammar. The message says where."""


class WorkerError(Exception):
    """A worker gave no answer."""


class WorkerCrashed(WorkerError):
    """The process died during the call. The next call starts another."""


class WorkerStalled(WorkerError):
    """The call outlasted its timeout, so the process was killed. The next call starts another."""


class WorkerClosed(WorkerError):
    """The worker was closed before or during the call. The input is not to blame."""
