"""Decides from its text alone whether a file is worth parsing."""

import re
from pathlib import Path

from a2a_codemods.findings import TODO

_SDK_IMPORT = re.compile(r"(?:from|import)[ \t]+(?:[\w., \t]*,[ \t]*)?a2a\b(?![\w-])")
_MARKERS = (
    *("message/send", "message/stream", "tasks/get", "tasks/cancel", "tasks/resubscribe"),
    *("tasks/pushNotificationConfig", ".well-known/agent", "X-A2A-Extensions"),
    *("message:send", "message:stream", '"message/{', "'message/{"),
    *('"a2a.', "'a2a.", TODO),
)


def mentions_a2a(text: str) -> bool:
    """Whether a file imports the SDK or names something on A2A's wire."""
    imports_sdk = "a2a" in text and _SDK_IMPORT.search(text) is not None
    return imports_sdk or any(marker in text for marker in _MARKERS)


def is_test(path: Path) -> bool:
    return path.stem.startswith("test") or path.stem.endswith("_test")
