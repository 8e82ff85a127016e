"""An assertion for tests that run across versions."""

import difflib
import json
import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, Final

from a2a_translator.api import detect_version, plain, translate
from a2a_translator.inputs import is_protobuf
from a2a_translator.report import Loss
from a2a_translator.vocabulary import EVENT_KINDS, Version

# Members whose empty or false value is content, and not ProtoJSON's way to say "unset".
_ALWAYS_SIGNIFICANT: Final = {"text", "raw", "url", "data", "historyLength", "result"}
_OPTIONAL_OBJECTS: Final = {"metadata", "configuration", "scopes", "securitySchemes", "params"}
_USERS_OWN: Final = {"data", "metadata", "scopes", "security"}


def assert_equivalent(
    actual: object, expected: object, *, method: str | None = None, ignore: Collection[str] = ()
) -> None:
    """Fails, with a diff, unless both documents mean the same in whichever version they are.

    `ignore` names protocol members to leave out, such as "timestamp" or "messageId".
    """
    __tracebackhide__ = True
    versions = {detect_version(actual), detect_version(expected)} - {None}
    comparison = _Comparison(
        version="0.3" if versions == {"0.3"} else "1.0",
        across_versions=len(versions) == 2,
        # Protobuf has one number type, so 3 and 3.0 can differ only where neither side used it.
        whole_floats=is_protobuf(actual) or is_protobuf(expected),
        ignore=set(ignore),
    )
    wanted, got = comparison.lines(expected, method), comparison.lines(actual, method)
    if wanted != got:
        names = (f"{side}, as {comparison.version}" for side in ("expected", "actual"))
        diff = difflib.unified_diff(wanted, got, next(names), next(names), lineterm="")
        raise AssertionError("\n".join(["the documents differ:", *diff]))


@dataclass
class _Comparison:
    """Across versions, what only one of them can say is left out."""

    version: Version
    across_versions: bool
    whole_floats: bool
    ignore: set[str]

    def lines(self, document: object, method: str | None) -> list[str]:
        losses: list[Loss] = []
        value = plain(translate(document, self.version, method=method, on_loss=losses.append))
        if isinstance(value, dict) and len(value) == 1 and value.keys() <= {*EVENT_KINDS.values()}:
            [value] = value.values()  # 0.3 has no wrapper.
        text = json.dumps(self._essence(value, False), indent=2, sort_keys=True, ensure_ascii=False)
        unknown = (loss.path.rpartition(".")[2] for loss in losses if loss.code == "unknown-member")
        extras = [] if self.across_versions else sorted(set(unknown) - self.ignore)
        return text.splitlines() + [f"and a member that A2A lacks: {name}" for name in extras]

    def _essence(self, value: Any, users_own: bool) -> Any:
        if isinstance(value, list):
            return [self._essence(item, users_own) for item in value]
        if not isinstance(value, dict):
            whole = self.whole_floats and isinstance(value, float) and value.is_integer()
            return int(value) if whole else value
        if users_own:
            return {name: self._essence(member, True) for name, member in value.items()}
        if isinstance(value.get("timestamp"), str):
            value["timestamp"] = re.sub(r"(\.\d*[1-9])0*Z|(\.0*)?Z", r"\1Z", value["timestamp"])
        own = _USERS_OWN | ({"params"} if "uri" in value else set())
        return {
            name: self._essence(member, name in own)
            for name, member in value.items()
            if self._counts(name, member)
        }

    def _counts(self, name: str, value: object) -> bool:
        if name in self.ignore or (
            self.across_versions and name in ("protocolVersion", "signatures")
        ):
            return False
        unset = value in ("", []) or value is False or (name in _OPTIONAL_OBJECTS and value == {})
        return name in _ALWAYS_SIGNIFICANT or not unset
