"""Decides from its text alone whether a file is worth parsing."""

import functools
import re
from pathlib import Path

from a2a_codemods.findings import TODO

_SDK_IMPORT = re.compile(r"(?:from|import)[ \t]+(?:[\w., \t]*,[ \t]*)?a2a\b(?![\w-])")
_MARKERS = (
    *("message/send", "message/stream", "tasks/get", "tasks/cancel", "tasks/resubscribe"),
    *("tasks/pushNotificationConfig", ".well-known/agent", "X-A2A-Extensions"),
    *("message:send", "message:stream", "/v1/message:", '"message/{', "'message/{"),
    *('"a2a.', "'a2a.", TODO),
)
# Every file is searched, and the lack of one of these rules out several markers at once.
_STEMS = ("a2a", "message/", "message:s", "tasks/")


def mentions_a2a(text: str) -> bool:
    """Whether a file imports the SDK or names something on A2A's wire."""
    absent = tuple(stem for stem in _STEMS if stem not in text)
    imports_sdk = "a2a" not in absent and _SDK_IMPORT.search(text) is not None
    return imports_sdk or any(marker in text for marker in _markers_without(absent))


@functools.cache
def _markers_without(stems: tuple[str, ...]) -> list[str]:
    return [marker for marker in _MARKERS if not any(stem in marker for stem in stems)]


def is_test(path: Path) -> bool:
    return path.stem.startswith("test") or path.stem.endswith("_test")
