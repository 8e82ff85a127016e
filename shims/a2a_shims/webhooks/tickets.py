"""The sealed URL that an agent is given in place of a caller's webhook."""

import base64
import functools
import re
from typing import Final

import msgspec
from cryptography.fernet import Fernet, InvalidToken

from a2a_shims.keys import Keys
from a2a_translator.vocabulary import Version

# The last segment is the format's version.
RELAY_PATH: Final = "/a2a-migrate/webhook/1/"
RELAY_URL: Final = re.compile(rf'https?://[^"\s]*?{RELAY_PATH}([\w-]+)')


class Ticket(msgspec.Struct, omit_defaults=True):
    """All that a delivery needs, so that any replica can make it, also after a restart."""

    url: str
    version: Version
    nonce: str
    prefix: str = ""
    task_id: str | None = None
    tenant: str | None = None
    token: str | None = None
    authorization: str | None = None
    # The registering caller's credentials, only where a delivery has to fetch the task.
    headers: list[tuple[str, str]] = []
    query: str = ""


class Seal:
    def __init__(self, keys: Keys) -> None:
        self._keys = keys

    @functools.cached_property
    def _fernet(self) -> Fernet:
        return Fernet(base64.urlsafe_b64encode(self._keys.digest("relay")))

    def path(self, ticket: Ticket) -> str:
        return RELAY_PATH + self._fernet.encrypt(msgspec.json.encode(ticket)).decode().rstrip("=")

    def open(self, sealed: str) -> Ticket | None:
        try:
            text = self._fernet.decrypt(sealed + "=" * (-len(sealed) % 4))
        except (InvalidToken, ValueError):
            return None
        return msgspec.json.decode(text, type=Ticket)
