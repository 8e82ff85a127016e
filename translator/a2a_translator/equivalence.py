"""An assertion for tests that run across versions."""

import difflib
import json
from collections.abc import Collection
from typing import Any

from a2a_translator.api import plain, translate
from a2a_translator.inputs import is_protobuf

# Members whose empty or false value is content, and not ProtoJSON's way to say "unset".
_ALWAYS_SIGNIFICANT = {"text", "raw", "url", "data", "historyLength", "result"}
_OPTIONAL_OBJECTS = {"metadata", "configuration", "scopes", "securitySchemes", "params"}


def assert_equivalent(
    actual: object, expected: object, *, method: str | None = None, ignore: Collection[str] = ()
) -> None:
    """Fails, with a diff, unless both documents mean the same in whichever version they are.

    `ignore` names protocol members to leave out, such as "timestamp" or "messageId".
    """
    __tracebackhide__ = True
    # Protobuf has one number type, so 3 and 3.0 can differ only where neither side used it.
    whole_floats = is_protobuf(actual) or is_protobuf(expected)
    wanted, got = (_meaning(each, method, ignore, whole_floats) for each in (expected, actual))
    if wanted != got:
        diff = difflib.unified_diff(wanted, got, "expected, as 1.0", "actual, as 1.0", lineterm="")
        raise AssertionError("\n".join(["the documents differ:", *diff]))


def _meaning(
    document: object, method: str | None, ignore: Collection[str], whole_floats: bool
) -> list[str]:
    upgraded = plain(translate(document, "1.0", method=method, on_loss=lambda loss: None))

    def essence(value: Any, opaque: bool) -> Any:
        if isinstance(value, list):
            return [essence(item, opaque) for item in value]
        if isinstance(value, dict):
            return {
                name: essence(member, opaque or name in ("data", "metadata"))
                for name, member in value.items()
                if opaque or (name not in ignore and not _is_unset(name, member))
            }
        whole = whole_floats and isinstance(value, float) and value.is_integer()
        return int(value) if whole else value

    meaning = essence(upgraded, False)
    return json.dumps(meaning, indent=2, sort_keys=True, ensure_ascii=False).splitlines()


def _is_unset(name: str, value: object) -> bool:
    if name in _ALWAYS_SIGNIFICANT:
        return False
    return value in ("", []) or value is False or (name in _OPTIONAL_OBJECTS and value == {})
