"""Plans the edits to what a hand-written client sends: method, path and header."""

import functools
import re
from collections.abc import Callable

import libcst as cst

from a2a_codemods.analysis import wire
from a2a_codemods.analysis.syntax import (
    argument,
    keyed_values,
)
from a2a_codemods.analysis.values import (
    Box,
    Text,
    Type,
    Value,
    pick,
    union,
)
from a2a_codemods.raw.headers import with_1_0
from a2a_codemods.raw.payloads import PUSH_KEYS, PayloadPlanner
from a2a_codemods.raw.plan import Client, Plan
from a2a_translator import vocabulary

_OLD_ROUTE = re.compile(r"/v1(?:/card\b|(?=/(?:message|tasks)))")
_PLAIN_PREFIX = re.compile(r"/v1/?(\{\})?$")
_WHOLE_HISTORY = re.compile(r"(?<=[?&])historyLength=0&|[?&]historyLength=0\b(?!&)")


class RequestPlanner:
    def __init__(self, plan: Plan, call: cst.Call) -> None:
        self.plan = plan
        self.facts = plan.facts
        self.call = call
        self.request = plan.facts.requests[call]
        self.client = plan.client(call)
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
        PayloadPlanner(self.plan, self.call, self.claimed).run(params)

    def _note_differences(self) -> None:
        operations, held = self.request.operations, self.facts.contents(self.request.body)
        keys = {key for box in pick(held, Box) for key in keyed_values(box.origin)}
        if self.request.rest and self._may_ask_for_no_history():
            self._note("a historyLength of 0 now means no history; it used to mean all of it")
        if "fileWithBytes" in keys:
            self._note("fileWithBytes is taken to be base64 twice over, as Python agents had it")
        is_hooked = vocabulary.CREATE_PUSH in operations or not keys.isdisjoint(PUSH_KEYS)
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
        is_open = any(not _PLAIN_PREFIX.search(text.value) for text in prefixes)
        is_whole = bool(bare) == bool(prefixes) and not is_open
        if any(wire.COMPUTED_ACTION.search(text.value) for text in texts):
            self._refuse("the action in its URL is computed")
        if not is_whole or (is_handed and not self._is_only_handed(bare)):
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
                reason = f"{self.plan.quote(text.node)} is not sent as it is written"
                self.plan.refuse([self.client.payloads], reason)
        return union(self.facts.read(box, "params") for box in boxes)

    def _add_header(self) -> None:
        call = self.call
        if any(arg.star == "*" for arg in call.args):
            self._refuse("its headers could not be seen")
        self.plan.edit([self.client], call, lambda file: with_1_0(file, call))


def _replace(code: str, old: str, new: str) -> str:
    return code.replace(old, new)


def _drop_version(code: str) -> str:
    code = _WHOLE_HISTORY.sub("", code)
    return _OLD_ROUTE.sub(lambda m: vocabulary.GET_CARD.route if "card" in m[0] else "", code)
