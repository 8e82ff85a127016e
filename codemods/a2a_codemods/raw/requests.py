"""Plans the edits to what a hand-written client sends: method, path, header and payload."""

import functools
import re
from collections.abc import Callable, Collection, Mapping

import libcst as cst

from a2a_codemods.analysis import wire
from a2a_codemods.analysis.facts import Facts
from a2a_codemods.analysis.syntax import (
    argument,
    is_fully_keyed,
    keyed_values,
    method_name,
    receiver,
    text_of,
)
from a2a_codemods.analysis.uses import Use, is_diagnostic, is_serialized, is_shown, use_of
from a2a_codemods.analysis.values import (
    FOREIGN,
    NONE,
    UNKEYED,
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
from a2a_codemods.raw.headers import with_1_0
from a2a_codemods.raw.plan import Client, Plan
from a2a_codemods.raw.reads import key_read
from a2a_codemods.rewrite.arguments import Arguments, Entries, dict_entries
from a2a_codemods.rewrite.file import File
from a2a_codemods.rewrite.job import Job
from a2a_translator import vocabulary

_OLD_ROUTE = re.compile(r"/v1(?:/card\b|(?=/(?:message|tasks)))")
_WHOLE_HISTORY = re.compile(r"(?<=[?&])historyLength=0&|[?&]historyLength=0\b(?!&)")
# The keys of a payload that are renamed, dropped or given other values.
_CHANGED_KEYS = (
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
_PUSH_KEYS = ("pushNotificationConfig", "push_notification_config", "pushNotification")
_FILE_MEMBERS = {**vocabulary.FILE_MEMBERS, "mime_type": "mediaType", "fileWithUri": "url"}

Display = cst.Dict | cst.Call
DictEdit = Callable[[File, Arguments | Entries], None]


class RequestPlanner:
    def __init__(self, plan: Plan, call: cst.Call) -> None:
        self.plan = plan
        self.facts = plan.facts
        self.call = call
        self.request = plan.facts.requests[call]
        self.client = plan.client(call)
        self.payloads = [self.client.payloads]
        # The literals that are rewritten, which must therefore have no other use.
        self.claimed: dict[Value, Client] = {}

    def run(self) -> None:
        request = self.request
        if not request.operations:
            self._card_path()
            return
        if request.operations & vocabulary.PUSH_OPERATIONS:
            reason = "push configs have new parameters and results"
            self.plan.refuse([self.client.payloads, self.client.reads], reason)
        self._note_differences()
        self._add_header()
        if request.rest:
            self._routes()
        params = request.body if request.rest else self._envelope()
        if request.operations & {vocabulary.SEND, vocabulary.STREAM}:
            self._each(params, "the request", self._params)
        elif params:
            self._each(params, "the request", self._params, required=False)

    def _note_differences(self) -> None:
        operations, held = self.request.operations, self.facts.contents(self.request.body)
        keys = {key for box in pick(held, Box) for key in keyed_values(box.origin)}
        if self.request.rest and self._may_ask_for_no_history():
            self._note("a historyLength of 0 now means no history; it used to mean all of it")
        if "fileWithBytes" in keys:
            self._note("fileWithBytes is taken to be base64 twice over, as Python agents had it")
        is_hooked = vocabulary.CREATE_PUSH in operations or not keys.isdisjoint(_PUSH_KEYS)
        if is_hooked:
            self._note("a 1.0 agent may post events to this webhook, in place of whole 0.3 tasks")

    def _may_ask_for_no_history(self) -> bool:
        queries = pick(self.facts.type_of(argument(self.call, None, "params")), Box)
        for query in queries:
            length = keyed_values(query.origin).get("historyLength")
            if length and not (isinstance(length, cst.Integer) and length.evaluated_value):
                return True
        asked = f"historyLength={wire.HOLE}"
        return any(asked in text.value for text in pick(self.request.url, Text))

    def _note(self, difference: str) -> None:
        self.plan.note([self.client], self.call, difference)

    def _refuse(self, reason: str) -> None:
        self.plan.refuse([self.client], reason)

    def _convert(self, reason: str) -> None:
        """Leave the payloads as they are written, to be converted as they are sent."""
        self.plan.refuse(self.payloads, reason)

    def _edit_text(self, text: Text, change: Callable[[str], str], client: Client) -> None:
        self.claimed[text] = client
        self.plan.edit([client], text.node, lambda file: change(file.rest(text.node)))

    def _routes(self) -> None:
        index, texts = self.facts.index, pick(self.request.url, Text)
        for text in texts:
            if wire.route_of(text.value):
                self._edit_text(text, _drop_version, self.client)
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
        callers = wire.callers(self.facts, self.facts.index.scope(self.call))
        return bool(callers) and all(
            any(arg.value in written for arg in call.args) for call in callers
        )

    def _drop_prefix(self, prefix: Text) -> None:
        parent, field, _ = self.facts.index.places[prefix.node]
        if not isinstance(parent, cst.Assign | cst.AnnAssign | cst.BinaryOperation | cst.Return):
            self._refuse(f"{self.plan.quote(prefix.node)} may be only one of its URLs")
        if prefix.value == "/v1" and isinstance(parent, cst.BinaryOperation):
            self.claimed[prefix] = self.client
            rest = parent.left if field == "right" else parent.right
            self.plan.edit([self.client], parent, lambda file: file.code(rest))
        else:
            self._edit_text(prefix, lambda code: "".join(code.rsplit("/v1", 1)), self.client)

    def _card_path(self) -> None:
        texts = pick(self.request.url, Text)
        client = self.client._replace(concern="card path")
        # A client that tries both paths is already right.
        is_new = any(text.value.endswith(vocabulary.CARD_PATH) for text in texts)
        if is_new or self._knows_the_new_card_path():
            self.claimed.update(dict.fromkeys(texts, client))
        else:
            change = functools.partial(
                _replace, old=vocabulary.OLD_CARD_PATH, new=vocabulary.CARD_PATH
            )
            for text in texts:
                self._edit_text(text, change, client)

    def _knows_the_new_card_path(self) -> bool:
        """By the SDK's constant, or in another request of the same function."""
        facts = self.facts
        index, tree = facts.index, facts.modules[facts.path(self.call)].tree
        beside = (r for c, r in facts.requests.items() if index.scope(c) is index.scope(self.call))
        return bool(index.named(tree, "AGENT_CARD_WELL_KNOWN_PATH")) or any(
            text.value.endswith(vocabulary.CARD_PATH) for r in beside for text in pick(r.url, Text)
        )

    def _envelope(self) -> Type:
        boxes = [box for box in pick(self.request.body, Box) if box.kind == "dict"]
        written = union(self.facts.read(box, "method") for box in boxes)
        for text in wire.methods_sent(self.facts, self.call):
            if text in written and text.value in wire.OLD_METHODS:
                old, new = text.value, wire.OLD_METHODS[text.value].name
                change = functools.partial(_replace, old=old, new=new)
                self._edit_text(text, change, self.client.payloads)
            else:
                self._convert(f"{self.plan.quote(text.node)} is not sent as it is written")
        return union(self.facts.read(box, "params") for box in boxes)

    def _add_header(self) -> None:
        call = self.call
        if any(arg.star == "*" for arg in call.args):
            self._refuse("its headers could not be seen")
        self.plan.edit([self.client], call, lambda file: with_1_0(file, call))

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
            if late := [k for k in _CHANGED_KEYS if k not in keys and self.facts.read(box, k)]:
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
        if any(self.facts.read(box, key) for key in _PUSH_KEYS):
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


def _replace(code: str, old: str, new: str) -> str:
    return code.replace(old, new)


def _drop_version(code: str) -> str:
    code = _WHOLE_HISTORY.sub("", code)
    return _OLD_ROUTE.sub(lambda m: vocabulary.GET_CARD.route if "card" in m[0] else "", code)


def other_uses(plan: Plan, claimed: Mapping[Value, set[Client]]) -> None:
    """Refuse a client whose payload or method name the program also looks at for itself."""
    facts = plan.facts
    for node, type_ in list(facts.types.items()):
        if not has(type_, Box, Text) or isinstance(node, cst.ImportAlias):
            continue
        if facts.contents(type_).isdisjoint(claimed):
            continue
        call, parent = facts.index.call_taking(node), facts.index.parent(node)
        goes_to_sdk = call is not None and bool(facts.symbol(call.func) or facts.sdk_method(call))
        is_printed = is_shown(facts, node) and not is_diagnostic(facts, node)
        is_kept = not is_printed and _is_kept(facts, node)
        held = facts.contents(type_) if is_printed or goes_to_sdk or is_kept else type_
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
                is_used |= is_kept or _is_updated(facts, node)
            if is_used and parent not in plan.edits:
                plan.refuse(claimed[value], f"{plan.quote(call or parent)} also uses what is sent")


def _is_kept(facts: Facts, node: cst.CSTNode) -> bool:
    """Whether a payload is compared, matched, or written as JSON for more than being sent."""
    if facts.index.field(node) == "subject" or use_of(facts, node) is Use.COMPARED:
        return True
    call = facts.index.call_taking(node)
    if not is_serialized(facts, node) or is_diagnostic(facts, node) or call in facts.requests:
        return False
    is_sent = any(Box("json", call) in request.body for request in facts.requests.values())
    return not is_sent and not has(facts.type_of(call and call.func), Function)


def _is_updated(facts: Facts, node: cst.CSTNode) -> bool:
    """Whether a payload may be given one of the changed keys by `update` or `|=`."""
    if isinstance(facts.index.parent(node), cst.AugAssign):
        return True
    name, call = facts.index.method_call_on(node) or ("", None)
    if not call or name != "update":
        return False
    return any(not arg.keyword or arg.keyword.value in _CHANGED_KEYS for arg in call.args)


def _goes_elsewhere(plan: Plan, url: cst.CSTNode) -> bool:
    facts = plan.facts
    call = facts.index.call_taking(url)
    is_followed = call is None or call in facts.requests or url in facts.parameters
    return not is_followed and not is_diagnostic(facts, url)
