"""How translation says that it failed, or that it left something behind."""

import json
from typing import Literal, NamedTuple

LossCode = Literal[
    "unknown-member",
    "unreadable-timestamp",
    "lone-surrogate",
    "rounded-integer",
    "request-metadata",
    "request-option",
    "no-history",
    "push-schemes",
    "page-token",
    "oauth-flow",
    "pkce-required",
    "interface",
    "capability",
    "signature",
]


class Loss(NamedTuple):
    """Something in the input that the output does not carry."""

    code: LossCode
    path: str
    reason: str

    def __str__(self) -> str:
        return f"{self.path}: {self.reason} [{self.code}]"


class LossWarning(UserWarning):
    """Issued for each loss when the caller neither collects nor forbids losses."""


class TranslationError(ValueError):
    """The input cannot be translated. `path` is a JSON path into it."""

    def __init__(self, path: str, cause: str) -> None:
        super().__init__(path, cause)
        self.path = path
        self.cause = cause

    def __str__(self) -> str:
        return f"{self.path}: {self.cause}"


def child(path: str, name: str) -> str:
    """The JSON path of a member. Odd names are quoted, so that they stay text in a log."""
    return f"{path}.{name}" if name.isidentifier() else f"{path}[{json.dumps(name)}]"


def quote(value: object) -> str:
    """A short, escaped rendering of the user's value, for an error message."""
    text = repr(value)
    return text if len(text) <= 60 else f"{text[:57]}..."


def no_history(path: str) -> Loss:
    return Loss("no-history", path, "0.3 cannot ask for no history: there, 0 means all of it")


def check_version(version: object) -> None:
    if version not in ("0.3", "1.0"):
        raise TranslationError("version", f'expected "0.3" or "1.0", not {quote(version)}')
