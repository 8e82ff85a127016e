"""The public surface of each SDK generation, as recorded by tools/sdk_facts.py."""

import functools
import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple


class Parameter(NamedTuple):
    type: str
    required: bool


class Signature(NamedTuple):
    parameters: Mapping[str, Parameter]
    returns: str


@dataclass(frozen=True)
class Field:
    type: str
    required: bool = False
    alias: str | None = None
    default: str | int | None = None
    # Whether protobuf can tell "unset" from "empty", which is what HasField needs.
    presence: bool = False

    @property
    def optional(self) -> bool:
        return self.type.endswith("| None") and self.default is None

    @property
    def bare_type(self) -> str:
        return self.type.removesuffix(" | None")

    @property
    def is_list(self) -> bool:
        return self.type.startswith("list[")


@dataclass(frozen=True)
class Symbol:
    """A class, function, constant or type alias. A function has one method, `__call__`."""

    kind: str = "missing"
    bases: list[str] = field(default_factory=list)
    fields: Mapping[str, Field] = field(default_factory=dict)
    methods: Mapping[str, Signature] = field(default_factory=dict)
    members: Mapping[str, str | int] = field(default_factory=dict)
    type: str = ""
    value: str | None = None

    def field_named(self, spelling: str) -> str | None:
        """The field that a snake_case name or a camelCase alias stands for."""
        names = (name for name, found in self.fields.items() if spelling in (name, found.alias))
        return next(names, None)

    @property
    def signature(self) -> Signature:
        """What calling this symbol takes."""
        if declared := self.methods.get("__call__") or self.methods.get("__init__"):
            return declared
        fields = {name: Parameter(f.type, f.required) for name, f in self.fields.items()}
        return Signature(fields, "Any")


class Generation:
    """One version of a2a-sdk. Its symbols are known by their bare names."""

    def __init__(self, filename: str) -> None:
        recorded = json.loads(Path(__file__).with_name(filename).read_bytes())
        self.version: str = recorded["version"]
        self.modules: Mapping[str, list[str]] = recorded["modules"]
        self._recorded: Mapping[str, Any] = recorded["symbols"]
        # A run needs few of the symbols, so each is built when it is first asked for.
        self._symbols: dict[str, Symbol] = {}
        self.home = functools.cache(self._find_home)

    def __getitem__(self, name: str) -> Symbol:
        if name not in self._symbols:
            self._symbols[name] = _symbol(**self._recorded.get(name, {}))
        return self._symbols[name]

    def __contains__(self, name: str) -> bool:
        return name in self._recorded

    def exports(self, module: str, name: str) -> bool:
        return name in self.modules.get(module, ()) or f"{module}.{name}" in self.modules

    def _find_home(self, name: str) -> str | None:
        """The public module that `name` is best imported from."""
        homes = [
            module
            for module, names in self.modules.items()
            if name in names and not module.startswith("a2a.compat")
        ]
        defining = [module for module in homes if module in _DEFINING_MODULES]
        return min(defining or homes, key=len, default=None)

    def named(self, *suffixes: str) -> frozenset[str]:
        """The models whose names end in one of these."""
        models = (name for name, facts in self._recorded.items() if facts["kind"] == "model")
        return frozenset(name for name in models if name.endswith(suffixes))

    def having(self, attribute: str, among: Iterable[str]) -> set[str]:
        return {n for n in among if attribute in self[n].fields or attribute in self[n].methods}


# A name is often visible in a module that merely imports it. These are the ones meant for use.
_DEFINING_MODULES = {
    "a2a.client",
    "a2a.client.transports",
    "a2a.extensions.common",
    "a2a.helpers",
    "a2a.server.agent_execution",
    "a2a.server.context",
    "a2a.server.events",
    "a2a.server.request_handlers",
    "a2a.server.routes",
    "a2a.server.tasks",
    "a2a.types",
    "a2a.utils.constants",
    "a2a.utils.errors",
}


def _symbol(**facts: Any) -> Symbol:
    facts["fields"] = {name: Field(**found) for name, found in facts.get("fields", {}).items()}
    facts["methods"] = {
        name: Signature(
            {key: Parameter(*parameter) for key, parameter in method["parameters"].items()},
            method["returns"],
        )
        for name, method in facts.get("methods", {}).items()
    }
    return Symbol(**facts)


OLD = Generation("old.json")
NEW = Generation("new.json")
