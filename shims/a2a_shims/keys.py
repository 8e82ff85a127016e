"""The one secret, and the keys derived from it."""

import contextlib
import functools
import hashlib
import os
import secrets
import tempfile
from pathlib import Path
from typing import Final

import msgspec

from a2a_shims.settings import Settings

KEY_FILE: Final = "relay-key.json"


class StateError(Exception):
    """Something in the state folder cannot be used. The text says what to do."""


class _KeyFile(msgspec.Struct):
    version: int
    secret: str


class Keys:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings

    @functools.cached_property
    def _key(self) -> bytes:
        given = self._settings.relay_secret
        secret = given or _stored_secret(self._settings.state_dir / KEY_FILE)
        return hashlib.sha256(secret.encode()).digest()

    def digest(self, purpose: str, text: str = "") -> bytes:
        message = f"{purpose}\0{text}".encode(errors="backslashreplace")
        return hashlib.blake2s(message, key=self._key).digest()


def _stored_secret(path: Path) -> str:
    try:
        if not path.exists():
            _create(path)
        stored = msgspec.json.decode(path.read_bytes(), type=_KeyFile)
    except (OSError, msgspec.DecodeError) as error:
        advice = "choose a writable --state-dir, or set --relay-secret"
        raise StateError(f"cannot use the key file {path} ({error}); {advice}") from None
    if stored.version != 1:
        raise StateError(f"{path} is from a newer a2a-migrate; upgrade this one")
    return stored.secret


def _create(path: Path) -> None:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=path.parent) as draft:
        draft.write(msgspec.json.encode(_KeyFile(1, secrets.token_urlsafe(32))))
        draft.flush()
        os.fsync(draft.fileno())
        # If another worker was first, all must use its key.
        with contextlib.suppress(FileExistsError):
            os.link(draft.name, path)
