"""Decides from its text alone whether a file is worth parsing."""

import re
from pathlib import Path

from a2a_codemods.findings import TODO

_SDK_IMPORT = re.compile(r"(?:from|import)[ \t]+(?:[\w., \t]*,[ \t]*)?a2a\b(?![\w-])")
# By a piece that they share, so that most files are searched only for those few.
_MARKERS = {
    "message/": ("message/send", "message/stream", '"message/{', "'message/{"),
    "tasks/": ("tasks/get", "tasks/cancel", "tasks/resubscribe", "tasks/pushNotificationConfig"),
    "message:s": ("message:send", "message:stream"),
    "-known/": (".well-known/agent",),
    "2A": ("X-A2A-Extensions",),
    "2a": ('"a2a.', "'a2a.", TODO),
}


def mentions_a2a(text: str) -> bool:
    """Whether a file imports the SDK or names something on A2A's wire."""
    if "a2a" in text and _SDK_IMPORT.search(text):
        return True
    return any(marker in text for piece in _MARKERS if piece in text for marker in _MARKERS[piece])


def is_test(path: Path) -> bool:
    return path.stem.startswith("test") or path.stem.endswith("_test")
