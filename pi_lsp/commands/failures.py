"""What every front end tells the user when a command fails."""

import logging

from pi_lsp.errors import Refusal

logger = logging.getLogger(__name__)


def explain(error: Exception) -> str:
    """Anything but a refusal is logged too."""
    if isinstance(error, Refusal):
        return str(error)
    logger.error("A request failed", exc_info=error)
    if isinstance(error, OSError):
        return system_failure(error)
    return f"This is a bug, and the server's log has its trace: {error!r}"


def system_failure(error: OSError) -> str:
    where = f" ({error.filename})" if error.filename else ""
    return f"{error.strerror or error}{where}. Mend that, and try again."
