"""Where in a container or a record the SDK's values lie, as `converted` is told it."""

import libcst as cst

from a2a_codemods.analysis.records import is_pydantic, record_fields
from a2a_codemods.analysis.syntax import keyed_values
from a2a_codemods.analysis.values import (
    ITEMS,
    KEYS,
    UNKEYED,
    Box,
    Instance,
    Sdk,
    Type,
    boxes,
    has,
    pick,
    sdk_names,
    union,
)
from a2a_codemods.idioms.enums import enum_function, int_enum, is_ambiguous
from a2a_codemods.idioms.old_json import old_model_function
from a2a_codemods.idioms.output import is_stored_as_text
from a2a_codemods.rewrite.file import File
from a2a_codemods.sdk import changes
from a2a_codemods.sdk.facts import OLD

_SEQUENCES = ("list", "set", "repeated", "iterator")
# Containers that hold one another have a number of paths that grows exponentially with depth.
_DEEPEST = 5
_OWN_FORMATS = ("__repr__", "__str__", "__format__")


class Unconvertible(Exception):
    """The message says what will differ."""


class Shapes:
    """Finds the shapes of values that are printed or, with `as_json`, written as JSON."""

    def __init__(
        self, file: File, *, as_json: bool, shows_models: bool, skips_pydantic: bool = False
    ) -> None:
        self.file = file
        self.facts = file.facts
        self.as_json = as_json
        self.shows_models = shows_models
        self.skips_pydantic = skips_pydantic
        self._open: set[Type] = set()
        self._known: dict[Type, str | None] = {}

    def of(self, type_: Type) -> str | None:
        """The source of the shape, or None if there is nothing to convert."""
        if type_ not in self._known:
            self._known[type_] = self._find(type_)
        return self._known[type_]

    def _find(self, type_: Type) -> str | None:
        if not has(self.facts.contents(type_), Sdk, Instance):
            return None
        if type_ in self._open or len(self._open) > _DEEPEST:
            # A tree has no shape that can be written down.
            if enum := int_enum(self.facts.contents(type_)):
                raise _now_a_number(enum)
            return None
        self._open.add(type_)
        kinds = (self._leaf, self._sequence, self._row, self._mapping, self._record)
        found = {shape for kind in kinds if (shape := kind(type_))}
        self._open.remove(type_)
        if len(found) > 1:
            raise Unconvertible("the SDK's values in this now print in another format")
        return found.pop() if found else None

    def _leaf(self, type_: Type) -> str | None:
        if enum := int_enum(type_):
            if is_ambiguous(type_):
                raise _now_a_number(enum)
            return enum_function(self.file, enum, "{}_text" if self.as_json else "shown_{}")
        models = {name for name in sdk_names(type_) if OLD[name].kind == "model"}
        if not models or not self.shows_models:
            return None
        if function := old_model_function(models):
            return self.file.support(function)
        name = min(models) if len(models) == 1 else "this"
        raise Unconvertible(f"{name} now prints in another format")

    def _sequence(self, type_: Type) -> str | None:
        if not (found := boxes(type_, *_SEQUENCES)):
            return None
        item = self.of(union(self.facts.read(box, ITEMS) for box in found))
        return item and f"[{item}]"

    def _row(self, type_: Type) -> str | None:
        if not (rows := boxes(type_, "tuple")):
            return None
        if any(self.facts.read(row, UNKEYED) for row in rows):
            item = self.of(union(self.facts.read(row, ITEMS) for row in rows))
            return item and f"[{item}]"
        width = max(len(self.facts.keyed(row)) for row in rows)
        cells = [self.of(union(self.facts.read(row, at) for row in rows)) for at in range(width)]
        return f"({', '.join(map(str, cells))}{',' * (width == 1)})" if any(cells) else None

    def _mapping(self, type_: Type) -> str | None:
        facts, tables = self.facts, boxes(type_, "dict", "map")
        if not tables:
            return None
        others = union(facts.read(table, UNKEYED) for table in tables)
        entries = {
            self.file.text(str(key)): self.of(others | union(self._entry(t, key) for t in tables))
            for key in sorted({key for table in tables for key in facts.keyed(table)}, key=str)
        }
        entries["..."] = self.of(others)
        pairs = [f"{key}: {shape}" for key, shape in entries.items() if shape]
        if keys := self.of(union(facts.read(table, KEYS) for table in tables)):
            if not keys.isidentifier():
                raise Unconvertible("the SDK's values in these keys now print in another format")
            pairs.append(f"{keys}: None")
        return f"{{{', '.join(pairs)}}}" if pairs else None

    def _entry(self, table: Box, key: str | int) -> Type:
        """What an entry holds, but for a state that is made text where it is put in."""
        held, value = self.facts.read(table, key), keyed_values(table.origin).get(str(key))
        if not isinstance(table.origin, cst.Dict) or table in self.facts.read_back:
            return held
        is_text = not value or is_stored_as_text(self.file, table.origin, value)
        return held - set(map(Sdk, changes.INT_ENUMS)) if is_text else held

    def _record(self, type_: Type) -> str | None:
        shapes = set()
        for record in pick(type_, Instance):
            ancestry = self.facts.ancestry(record.scope)
            if any(name in scope.names for scope in ancestry for name in _OWN_FORMATS):
                continue
            if self.skips_pydantic and is_pydantic(self.facts, record.scope):
                continue
            fields = record_fields(self.facts, record.scope).items()
            pairs = [
                f"{self.file.text(name)}: {s}" for name, held in fields if (s := self.of(held))
            ]
            shapes.add(", ".join(pairs))
        if len(shapes) > 1:
            raise Unconvertible("the SDK's values in this now print in another format")
        return f"{{{shapes.pop()}}}" if any(shapes) else None


def _now_a_number(enum: str) -> Unconvertible:
    return Unconvertible(f"each {enum} in this is now a number; convert it to text first")
