"""Plans the edits to the dicts that a hand-written client sends."""

import functools
from collections.abc import Callable, Collection

import libcst as cst

from a2a_codemods.analysis import wire
from a2a_codemods.analysis.syntax import (
    argument,
    is_fully_keyed,
    keyed_values,
    method_name,
    receiver,
    text_of,
)
from a2a_codemods.analysis.values import (
    FOREIGN,
    NONE,
    UNKEYED,
    Box,
    Json,
    Type,
    Value,
    Wire,
    pick,
)
from a2a_codemods.idioms.classes import negated
from a2a_codemods.raw.plan import Client, Plan
from a2a_codemods.rewrite.arguments import Arguments, Entries, dict_entries
from a2a_codemods.rewrite.file import File
from a2a_codemods.rewrite.job import Job
from a2a_translator import vocabulary

# The keys of a payload that are renamed, dropped or given other values.
CHANGED_KEYS = (
    "kind",
    "role",
    "file",
    "blocking",
    "content",
    "historyLength",
    "pushNotificationConfig",
)
_RESHAPERS = ("pop", "clear", "setdefault", "update", "items")
# A REST send's message goes by its JSON name or by its field's.
_SENT = ("message", "request")
PUSH_KEYS = ("pushNotificationConfig", "push_notification_config", "pushNotification")
_FILE_MEMBERS = {**vocabulary.FILE_MEMBERS, "mime_type": "mediaType", "fileWithUri": "url"}

Display = cst.Dict | cst.Call
DictEdit = Callable[[File, Arguments | Entries], None]


class PayloadPlanner:
    def __init__(self, plan: Plan, call: cst.Call, claimed: dict[Value, Client]) -> None:
        self.plan = plan
        self.facts = plan.facts
        self.request = plan.facts.requests[call]
        self.client = plan.client(call)
        self.payloads = [self.client.payloads]
        self.claimed = claimed

    def run(self, params: Type) -> None:
        has_message = not self.request.operations.isdisjoint(wire.SENDS)
        self._each(params, "the request", self._params, required=has_message)

    def _convert(self, reason: str) -> None:
        """Leave the payloads as they are written, to be converted as they are sent."""
        self.plan.refuse(self.payloads, reason)

    def _each(
        self,
        type_: Type,
        what: str,
        plan: Callable[[Box, Display], DictEdit | None],
        *,
        required: bool = True,
    ) -> None:
        """Plan the edit of each dict that this value may be, where that dict is written."""
        boxes = [box for box in pick(type_, Box) if box.kind != "json"]
        written = [
            (box, box.origin)
            for box in boxes
            if box.kind == "dict" and isinstance(box.origin, Display)
        ]
        gathered = [box for box in boxes if isinstance(box.origin, cst.Param)]
        is_opaque = type_ >= FOREIGN or pick(type_, Json) or any(b.kind == "parsed" for b in boxes)
        is_seen = written or pick(type_, Wire) or (gathered and plan == self._params)
        if required and (is_opaque or not is_seen):
            self._convert(f"{what} is not written out as a dict here")
        for box in gathered if plan == self._params else ():
            self._gathered_params(box)
        for box, display in written:
            if isinstance(display, cst.Call) and not self.facts.calls(display, "dict"):
                self._convert(f"{what} is not written out as a dict here")
            keys = keyed_values(display)
            if self.facts.read(box, UNKEYED) or "history_length" in keys:
                self._convert(f"{what} has keys that could not be followed")
            if late := [k for k in CHANGED_KEYS if k not in keys and self.facts.read(box, k)]:
                self._convert(f"`{late[0]}` is set after {what} is made")
            if change := plan(box, display):
                self.claimed[box] = self.client.payloads
                edit = functools.partial(_edit_dict, display=display, change=change)
                self.plan.edit(self.payloads, display, edit)

    def _gathered_params(self, box: Box) -> None:
        """Parameters that a helper takes as `**params` are written in its callers' keywords."""
        self._members(box)
        if self._is_rest_send():
            self._convert("its configuration may be left out")
        assert isinstance(box.origin, cst.Param)
        for call in wire.callers(self.facts, self.facts.index.scope(box.origin)):
            if argument(call, None, "historyLength"):
                edit = functools.partial(_edit_dict, display=call, change=_drop_zero_length)
                self.plan.edit(self.payloads, call, edit)

    def _members(self, params: Box, keys: Collection[str] = ()) -> None:
        for key, plan in (("message", self._message), ("configuration", self._configuration)):
            if (held := self.facts.read(params, key) - NONE) or key in keys:
                self._each(held, f"the {key}", plan)

    def _is_rest_send(self) -> bool:
        return self.request.rest and vocabulary.SEND in self.request.operations

    def _has_fixed_configuration(self, box: Box, display: Display) -> bool:
        """Whether a body is sent with just the configuration, or the lack of one, written here."""
        facts, values = self.facts, keyed_values(display)
        held = facts.read(box, "configuration")
        if "message" not in values or not is_fully_keyed(display) or held >= NONE:
            return False
        if held and "configuration" not in values:
            return False
        return box not in self.plan.job.derive(_reshaped)

    def _params(self, box: Box, display: Display) -> DictEdit | None:
        values = keyed_values(display)
        self._members(box, values)
        is_send = self._is_rest_send() and any(
            self.facts.read(box, k) or k in values for k in _SENT
        )
        if is_send and not self._has_fixed_configuration(box, display):
            self._convert("its configuration may be left out")
        elif is_send and "configuration" not in values:

            def return_at_once(file: File, entries: Arguments | Entries) -> None:
                entries.put("configuration", f"{{{file.text('returnImmediately')}: True}}")

            note = "0.3 Python agents answered this at once; others waited"
            self.plan.note([self.client], display, note)
            return return_at_once
        return _drop_zero_length if "historyLength" in values else None

    def _message(self, box: Box, display: Display) -> DictEdit:
        rest = self.request.rest
        parts = self.facts.read(box, "content" if rest else "parts")
        if parts or is_fully_keyed(display):
            self._each(self.facts.iterate(parts), "a part", self._part)

        def change(file: File, entries: Arguments | Entries) -> None:
            entries.drop("kind")
            entries.rename("content", "parts")
            if (role := entries["role"]) and not rest:
                name = vocabulary.ROLES.get(text_of(role) or "")
                entries.put(
                    "role",
                    file.text(name)
                    if name
                    else f"{file.text('ROLE_')} + {file.operand(role)}.upper()",
                )

        return change

    def _part(self, box: Box, display: Display) -> DictEdit:
        values = keyed_values(display)
        inner = values.get("file") or (values.get("data") if self.request.rest else None)
        members = (
            keyed_values(inner) if isinstance(inner, cst.Dict) and is_fully_keyed(inner) else {}
        )
        if inner and (not members or not members.keys() <= {*_FILE_MEMBERS, "data"}):
            self._convert(f"{self.plan.quote(inner)} could not be flattened into its part")

        def change(file: File, entries: Arguments | Entries) -> None:
            for key in ("kind", "type", *(["file", "data"] if inner else [])):
                entries.drop(key)
            for key, value in members.items():
                entries.put(_FILE_MEMBERS.get(key, key), file.code(value))

        return change

    def _configuration(self, box: Box, display: Display) -> DictEdit:
        if any(self.facts.read(box, key) for key in PUSH_KEYS):
            self._convert("its push config has a new shape")
        if box in self.plan.job.derive(_reshaped):
            self._convert("its configuration is changed after it is made")
        rest = self.request.rest

        def change(file: File, entries: Arguments | Entries) -> None:
            blocking = entries["blocking"]
            if blocking:
                entries.put(
                    "returnImmediately", negated(file.code(blocking)), instead_of="blocking"
                )
            elif rest:
                entries.put("returnImmediately", "True")
            _drop_zero_length(file, entries)

        return change


def _reshaped(job: Job) -> set[Box]:
    """The dicts that may gain or lose keys, or hand theirs to another, after they are made."""
    facts = job.facts
    calls = (call for call in facts.everywhere(cst.Call) if method_name(call) in _RESHAPERS)
    changed = [
        *map(receiver, calls),
        *(spread.value for spread in facts.everywhere(cst.StarredDictElement)),
        *(statement.target for statement in facts.everywhere(cst.AugAssign)),
        *(
            item.value
            for statement in facts.everywhere(cst.Del)
            for item in facts.index.find(statement, cst.Subscript)
        ),
    ]
    for operation in facts.everywhere(cst.BinaryOperation):
        changed += (operation.left, operation.right)
    return {box for node in changed for box in pick(facts.type_of(node), Box)}


def _edit_dict(file: File, display: Display, change: DictEdit) -> str:
    entries = dict_entries(file, display)
    change(file, entries)
    return entries.render()


def _drop_zero_length(file: File, entries: Arguments | Entries) -> None:
    """0 used to mean the whole history. It now means none of it."""
    length = entries["historyLength"]
    if isinstance(length, cst.Integer):
        if not length.evaluated_value:
            entries.drop("historyLength")
    elif length and not file.code(length).endswith("None"):
        entries.put("historyLength", f"{file.operand(length)} or None")
