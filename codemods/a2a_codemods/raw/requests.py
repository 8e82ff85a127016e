"""Plans the edits to what a hand-written client sends: method, path, header and payload."""

import functools
import re
from collections.abc import Callable, Collection, Mapping

import libcst as cst

from a2a_codemods.analysis import wire
from a2a_codemods.analysis.syntax import (
    argument,
    is_fully_keyed,
    keyed_values,
    text_of,
)
from a2a_codemods.analysis.uses import Use, is_diagnostic, is_shown, use_of
from a2a_codemods.analysis.values import (
    FOREIGN,
    NONE,
    Box,
    Function,
    Json,
    Text,
    Type,
    Value,
    Wire,
    has,
    pick,
    union,
)
from a2a_codemods.idioms.classes import negated
from a2a_codemods.idioms.fields import may_be_none
from a2a_codemods.raw.plan import Client, Plan
from a2a_codemods.raw.reads import key_read
from a2a_codemods.rewrite.arguments import Arguments, Entries, dict_entries
from a2a_codemods.rewrite.file import File
from a2a_translator import vocabulary

_OLD_ROUTE = re.compile(r"/v1(?:/card\b|(?=/(?:message|tasks)))")
_SUPPORTED = {
    *wire.EVENT_OPERATIONS,
    vocabulary.GET_TASK,
    vocabulary.CANCEL_TASK,
    vocabulary.GET_CARD,
}
# The keys of a payload that are renamed, dropped or given other values.
_CHANGED_KEYS = ("kind", "role", "file", "blocking", "content", "pushNotificationConfig")
_FILE_MEMBERS = {**vocabulary.FILE_MEMBERS, "mime_type": "mediaType", "fileWithUri": "url"}

Display = cst.Dict | cst.Call
DictEdit = Callable[[File, Arguments | Entries], None]


class RequestPlanner:
    def __init__(self, plan: Plan, call: cst.Call) -> None:
        self.plan = plan
        self.facts = plan.facts
        self.call = call
        self.request = plan.facts.requests[call]
        self.clients = [plan.client(call)]
        # The literals that are rewritten, which must therefore have no other use.
        self.claimed: set[Value] = set()

    def run(self) -> None:
        request = self.request
        if not request.operations:
            self._card_path()
            return
        if unsupported := request.operations - _SUPPORTED:
            self._refuse(f"{min(op.name for op in unsupported)} has new parameters and results")
        if wire.sender_name(self.facts, self.call) == "request" and isinstance(
            self.facts.index.parent(self.call), cst.Expr
        ):
            self._refuse("its reply could not be followed")
        self._add_header()
        if request.rest:
            self._routes()
        params = request.body if request.rest else self._envelope()
        if request.operations & {vocabulary.SEND, vocabulary.STREAM}:
            self._each(params, "the request", self._params)
        elif params:
            self._each(params, "the request", self._params, required=False)

    def _refuse(self, reason: str) -> None:
        self.plan.refuse(self.clients, reason)

    def _edit_text(self, text: Text, change: Callable[[str], str]) -> None:
        self.claimed.add(text)
        self.plan.edit(self.clients, text.node, lambda file: change(file.rest(text.node)))

    def _routes(self) -> None:
        index, texts = self.facts.index, pick(self.request.url, Text)
        for text in texts:
            if wire.route_of(text.value):
                self._edit_text(text, _drop_version)
        bare = [text for text in texts if wire.bare_route_of(text.value)]
        prefixes = [text for text in texts if wire.is_version_prefix(text.value)]
        # A helper that is handed its route may be handed others, which need their /v1.
        is_handed = any(index.scope(text.node) is not index.scope(self.call) for text in bare)
        if bare and (not prefixes or (is_handed and not self._is_only_handed(bare))):
            self._refuse("the /v1 of its URL could not be followed")
        for prefix in prefixes if bare else ():
            self._drop_prefix(prefix)

    def _is_only_handed(self, routes: list[Text]) -> bool:
        """Whether every call of the function that sends this request spells out one of these."""
        written = {route.node for route in routes}
        callers = self._callers(self.facts.index.scope(self.call))
        return bool(callers) and all(
            any(arg.value in written for arg in call.args) for call in callers
        )

    def _callers(self, helper: cst.CSTNode) -> list[cst.Call]:
        return [
            call
            for call in self.facts.everywhere(cst.Call)
            if any(f.scope.node is helper for f in pick(self.facts.type_of(call.func), Function))
        ]

    def _drop_prefix(self, prefix: Text) -> None:
        parent, field, _ = self.facts.index.places[prefix.node]
        if not isinstance(parent, cst.Assign | cst.AnnAssign | cst.BinaryOperation | cst.Return):
            self._refuse(f"{self.plan.quote(prefix.node)} may be only one of its URLs")
        if prefix.value == "/v1" and isinstance(parent, cst.BinaryOperation):
            self.claimed.add(prefix)
            rest = parent.left if field == "right" else parent.right
            self.plan.edit(self.clients, parent, lambda file: file.code(rest))
        else:
            self._edit_text(prefix, lambda code: "".join(code.rsplit("/v1", 1)))

    def _card_path(self) -> None:
        texts = pick(self.request.url, Text)
        # A client that tries both paths is already right.
        if not any(text.value.endswith(vocabulary.CARD_PATH) for text in texts):
            self.clients = [self.clients[0]._replace(concern="card path")]
            for text in texts:
                self._edit_text(
                    text, lambda code: code.replace(vocabulary.OLD_CARD_PATH, vocabulary.CARD_PATH)
                )

    def _envelope(self) -> Type:
        boxes = [box for box in pick(self.request.body, Box) if box.kind == "dict"]
        for text in pick(union(self.facts.read(box, "method") for box in boxes), Text):
            old, new = text.value, wire.OLD_METHODS[text.value].name
            self._edit_text(text, functools.partial(_replace, old=old, new=new))
        return union(self.facts.read(box, "params") for box in boxes)

    def _add_header(self) -> None:
        call = self.call
        if any(arg.star for arg in call.args):
            self._refuse("its headers could not be seen")
        if wire.sender_name(self.facts, call) in ("urlopen", "open"):
            self._refuse("urlopen takes no headers; build a Request")
        self.plan.edit(self.clients, call, lambda file: with_version(file, call, "1.0"))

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
            self._refuse(f"{what} is not written out as a dict here")
        for box in gathered if plan == self._params else ():
            self._gathered_params(box)
        for box, display in written:
            if isinstance(display, cst.Call) and not self.facts.calls(display, "dict"):
                self._refuse(f"{what} is not written out as a dict here")
            keys = keyed_values(display)
            if late := [k for k in _CHANGED_KEYS if k not in keys and self.facts.read(box, k)]:
                self._refuse(f"`{late[0]}` is set after {what} is made")
            if change := plan(box, display):
                self.claimed.add(box)
                edit = functools.partial(_edit_dict, display=display, change=change)
                self.plan.edit(self.clients, display, edit)

    def _gathered_params(self, box: Box) -> None:
        """Parameters that a helper takes as `**params` are written in its callers' keywords."""
        self._members(box)
        assert isinstance(box.origin, cst.Param)
        for call in self._callers(self.facts.index.scope(box.origin)):
            if argument(call, None, "historyLength"):
                edit = functools.partial(_edit_dict, display=call, change=_drop_zero_length)
                self.plan.edit(self.clients, call, edit)

    def _members(self, params: Box, keys: Collection[str] = ()) -> None:
        for key, plan in (("message", self._message), ("configuration", self._configuration)):
            if (held := self.facts.read(params, key) - NONE) or key in keys:
                self._each(held, f"the {key}", plan)

    def _params(self, box: Box, display: Display) -> DictEdit | None:
        values = keyed_values(display)
        self._members(box, values)
        is_rest_send = self.request.rest and vocabulary.SEND in self.request.operations
        if is_rest_send and "message" in values and not self.facts.read(box, "configuration"):

            def return_at_once(file: File, entries: Arguments | Entries) -> None:
                entries.put("configuration", f"{{{file.text('returnImmediately')}: True}}")
                file.differs(display, "0.3 Python agents answered this at once; others waited")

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
            self._refuse(f"{self.plan.quote(inner)} could not be flattened into its part")

        def change(file: File, entries: Arguments | Entries) -> None:
            for key in ("kind", "type", *(["file", "data"] if inner else [])):
                entries.drop(key)
            for key, value in members.items():
                entries.put(_FILE_MEMBERS.get(key, key), file.code(value))

        return change

    def _configuration(self, box: Box, display: Display) -> DictEdit:
        if self.facts.read(box, "pushNotificationConfig") or self.facts.read(
            box, "pushNotification"
        ):
            self._refuse("its webhook would start to receive 1.0 events")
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


def _replace(code: str, old: str, new: str) -> str:
    return code.replace(old, new)


def _drop_version(code: str) -> str:
    return _OLD_ROUTE.sub(lambda m: vocabulary.GET_CARD.route if "card" in m[0] else "", code)


def other_uses(plan: Plan, claimed: Mapping[Value, set[Client]]) -> None:
    """Refuse a client whose payload or method name the program also looks at for itself."""
    facts = plan.facts
    for node, type_ in list(facts.types.items()):
        if not has(type_, Box, Text) or isinstance(node, cst.ImportAlias):
            continue
        call, parent = facts.index.call_taking(node), facts.index.parent(node)
        goes_to_sdk = call is not None and bool(facts.symbol(call.func) or facts.sdk_method(call))
        is_printed = is_shown(facts, node) and not is_diagnostic(facts, node)
        held = facts.contents(type_) if is_printed or goes_to_sdk else type_
        for value in held & claimed.keys():
            if isinstance(value, Text):
                # A route that is formatted into a longer URL is on its way to being sent.
                is_used = is_printed and (call is not None or value.value in wire.OLD_METHODS)
                is_used |= use_of(facts, node) is Use.COMPARED
                # Another service, or another path of this one, may need the same /v1.
                is_used |= wire.is_version_prefix(value.value) and _goes_elsewhere(plan, node)
            else:
                read = key_read(facts, node)
                is_used = is_printed or goes_to_sdk or bool(read and read.key in _CHANGED_KEYS)
            if is_used and parent not in plan.edits:
                plan.refuse(claimed[value], f"{plan.quote(call or parent)} also uses what is sent")


def _goes_elsewhere(plan: Plan, url: cst.CSTNode) -> bool:
    facts = plan.facts
    call = facts.index.call_taking(url)
    is_followed = call is None or call in facts.requests or url in facts.parameters
    return not is_followed and not is_diagnostic(facts, url)


def with_version(file: File, call: cst.Call, version: str) -> str:
    """The request, with a header that says which version it speaks."""
    is_urllib = wire.sender_name(file.facts, call) == "Request"
    arguments = Arguments(file, call, ["url", "data", "headers"] if is_urllib else [])
    headers = arguments["headers"]
    if isinstance(headers, cst.Dict):
        entries = Entries(file, headers)
        entries.put(vocabulary.VERSION_HEADER, file.text(version))
        arguments.put("headers", entries.render())
        return arguments.render()
    items = [f"{file.text(vocabulary.VERSION_HEADER)}: {file.text(version)}"]
    if headers:
        given = file.operand(headers)
        items.insert(0, f"**({given} or {{}})" if may_be_none(file, headers) else f"**{given}")
    arguments.put("headers", file.bracketed("{", items, "}"))
    return arguments.render()
