"""One place where the agent answers, in one dialect."""

from typing import NamedTuple

from a2a_translator.vocabulary import Version


class Endpoint(NamedTuple):
    version: Version
    binding: str
    path: str
    """Where JSON-RPC is posted, or what stands before the REST routes."""
    double_base64: bool = True
    hides_history: bool = False
    """JavaScript's 0.3 SDK returns no history unless it is asked for some."""
    base64_known: bool = False
    """Whether `double_base64` is more than a guess."""
    tenant: str | None = None
    """What the card tells callers of this endpoint to send."""

    @property
    def dialect(self) -> tuple[Version, str]:
        return self.version, self.binding
