"""The ways in which work ends without a result."""

import logging

from cdn_core.errors import CDNError

logger = logging.getLogger(__name__)


class Cancelled(BaseException):
    """Raised at a checkpoint of work that nobody wants any more. No ``except Exception`` holds it up."""


def describe(error: Exception) -> str:
    """Word an error for the page. One that we did not raise on purpose is also logged."""
    if isinstance(error, CDNError):
        return str(error)
    logger.error("Unexpected error", exc_info=error)
    return f"The explorer failed here ({type(error).__name__}: {error}). Your work is unchanged."
