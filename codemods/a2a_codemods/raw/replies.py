"""Goes through each use that a hand-written client makes of a reply, an event or a card."""

import libcst as cst

from a2a_codemods.analysis.library import COLLECTORS, PASS_THROUGH, PICKERS
from a2a_codemods.analysis.syntax import is_name, items_of, method_name, receiver, text_of
from a2a_codemods.analysis.uses import (
    compared_with,
    is_logged,
    is_shown,
    is_tested,
    is_written,
)
from a2a_codemods.analysis.values import Box, Instance, Scope, Wire, has, pick, union
from a2a_codemods.raw.branches import has_failed
from a2a_codemods.raw.exits import (
    is_debug_output,
    is_on_error_path,
    is_output,
    leaves_the_project,
    obstacle,
)
from a2a_codemods.raw.keys import Reading
from a2a_codemods.raw.plan import Client, Plan
from a2a_codemods.raw.reads import KeyRead, key_read
from a2a_codemods.raw.responses import plan_response
from a2a_codemods.rewrite.job import Job
from a2a_translator.vocabulary import CANCEL_TASK, GET_CARD, SUBSCRIBE

_SHOWN_AS = {"Envelope": "v03_reply", "Error": "v03_error"}
# Library functions that neither look inside a value nor hide it from the analysis.
_TRANSPARENT = {"isinstance", "bool", "typing.cast", "dict", *PASS_THROUGH}
# The same, of a list. Of a dict, these look at the keys.
_TRANSPARENT_TO_ITEMS = {"len", "enumerate", "zip", "filter", *COLLECTORS, *PICKERS}


def _addresses_tasks(job: Job) -> bool:
    """Whether a client cancels, rejoins or continues tasks."""
    facts = job.facts
    if any(request.operations & {CANCEL_TASK, SUBSCRIBE} for request in facts.requests.values()):
        return True
    return any(text_of(text) == "taskId" for text in facts.everywhere(cst.SimpleString)) or any(
        is_name(arg.keyword, "taskId") for arg in facts.everywhere(cst.Arg)
    )


class ReplyPlanner:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.facts = plan.facts

    def run(self) -> None:
        facts = self.facts
        for node, type_ in self.plan.job.typed():
            wires = [value for value in pick(type_, Wire) if value.shape != "Json"]
            if wires and self._is_error_text(node):
                continue
            clients = {self.plan.client(value.request).reads for value in wires}
            if decoded := [value for value in wires if not value.encoded]:
                self._decoded(node, decoded, clients)
            elif wires:
                plan_response(self.plan, node, wires)
            elif pick(type_, Box) and self._is_passed_on(node):
                held = [
                    value
                    for value in pick(facts.contents(type_), Wire)
                    if value.shape != "Json" and not value.encoded
                ]
                self._refuse({self.plan.client(value.request).reads for value in held}, node)
        self._objects()

    def _objects(self) -> None:
        """An object of the project's own may print, dump or carry off the replies in its fields."""
        facts = self.facts
        classes = (scope for scope in facts.scopes.values() if scope.is_class)
        holders = {cls: clients for cls in classes if (clients := self._held_by(cls))}
        for node, type_ in list(facts.types.items()) if holders else ():
            if not has(type_, Instance, Box) or node not in facts.index.places:
                continue
            called, _ = facts.index.method_call_on(node) or ("", None)
            is_dumped = called.startswith("model_dump")
            if is_dumped or is_output(self.plan, node) or leaves_the_project(self.plan, node):
                for instance in pick(facts.contents(type_), Instance):
                    for cls in facts.ancestry(instance.scope):
                        self._refuse(holders.get(cls, set()), node)

    def _held_by(self, cls: Scope) -> set[Client]:
        held = self.facts.contents(union(self.facts.read(cls, name) for name in cls.names))
        wires = (v for v in pick(held, Wire) if v.shape != "Json" and not v.encoded)
        return {self.plan.client(value.request).reads for value in wires}

    def _is_passed_on(self, node: cst.CSTNode) -> bool:
        """Whether a container, with whatever replies it holds, goes where it is not followed."""
        if is_output(self.plan, node) or leaves_the_project(self.plan, node):
            return True
        is_sent = self.facts.index.call_taking(node) in self.facts.requests
        return not (
            is_sent or is_debug_output(self.facts, node) or self._is_followed(node, is_list=True)
        )

    def _is_error_text(self, node: cst.CSTNode) -> bool:
        """Whether this is a REST error's `message`, which looks like a read of a reply's."""
        facts = self.facts
        if isinstance(node, cst.IfExp):
            branches = [b for b in (node.body, node.orelse) if pick(facts.type_of(b), Wire)]
            return bool(branches) and all(map(self._is_error_text, branches))
        owner = receiver(node) if isinstance(node, cst.Call) and method_name(node) else None
        owner = node.value if isinstance(node, cst.Subscript) else owner
        read = key_read(facts, owner) if owner else None
        return read is not None and self._reads_problem(read)

    def _reads_problem(self, read: KeyRead) -> bool:
        """On REST, `message` is a reply's own key and an error's too."""
        facts = self.facts
        if not any(value.shape == "Wrapper" for value in pick(facts.type_of(read.owner), Wire)):
            return False
        if (failed := has_failed(facts, read.node)) is not None:
            return failed
        return is_on_error_path(facts, read.node) and is_shown(facts, read.node)

    def _refuse(self, clients: set[Client], node: cst.CSTNode) -> None:
        if clients:
            self.plan.refuse(clients, obstacle(self.plan, node, "passes on the 0.3 JSON"))

    def _decoded(self, node: cst.CSTNode, wires: list[Wire], clients: set[Client]) -> None:
        shapes = {value.shape for value in wires}
        if read := key_read(self.facts, node):
            self._keyed(read, wires, clients)
        elif not self._is_harmless(node, is_list=all(shape.startswith("[]") for shape in shapes)):
            self._passed_on(node, shapes, clients)

    def _passed_on(self, node: cst.CSTNode, shapes: set[str], clients: set[Client]) -> None:
        """A reply or an error that is only put into words is converted on the spot."""
        facts = self.facts
        name = _SHOWN_AS.get(min(shapes)) if len(shapes) == 1 else None
        is_raised = isinstance(facts.index.parent(facts.index.call_taking(node) or node), cst.Raise)
        is_worded = is_shown(facts, node) or (is_raised and node not in facts.parameters)
        if name and is_worded and not self._may_hold_a_card(node):
            self.plan.edit(clients, node, lambda file: f"{file.support(name)}({file.rest(node)})")
        else:
            self._refuse(clients, node)

    def _may_hold_a_card(self, node: cst.CSTNode) -> bool:
        requests = (self.facts.requests[v.request] for v in pick(self.facts.type_of(node), Wire))
        return any(GET_CARD in request.operations for request in requests)

    def _keyed(self, read: KeyRead, wires: list[Wire], clients: set[Client]) -> None:
        facts = self.facts
        shapes = {value.shape for value in wires}
        bindings = {facts.requests[value.request].rest for value in wires}
        if self._reads_problem(read):
            shapes = {"Problem"}
        may_be_too_late = self.plan.job.derive(_addresses_tasks)
        reading = Reading(facts, read, shapes, any(bindings), may_be_too_late)
        if difference := reading.difference:
            self.plan.note((client.whole for client in clients), read.node, difference)
        if reading.has_no_simple_form:
            if not is_logged(facts, read.node) or not isinstance(read.node, cst.Call):
                self._refuse(clients, read.owner)
        elif edit := reading.edit():
            if len(bindings) > 1 or is_written(facts, read.node) or self._is_shared(read.owner):
                self._refuse(clients, read.owner)
            else:
                self.plan.edit(clients, *edit)

    def _is_shared(self, node: cst.CSTNode) -> bool:
        """Whether other JSON, or a dict of the program's own, can get here too."""
        return any(
            (box.kind == "parsed" and not self._turned_out_a_reply(box))
            or (
                isinstance(box.origin, cst.Dict)
                and box.origin.elements
                and box.origin not in self.plan.edits
            )
            for box in pick(self.facts.type_of(node), Box)
        )

    def _turned_out_a_reply(self, parsed: Box) -> bool:
        """JSON counts as foreign until its request is recognised, and cells forget nothing."""
        made = self.facts.type_of(parsed.origin) if isinstance(parsed.origin, cst.Call) else None
        return made is not None and parsed not in made and bool(pick(made, Wire))

    def _is_harmless(self, node: cst.CSTNode, *, is_list: bool) -> bool:
        """Whether a use other than reading a key depends on nothing that changes."""
        facts = self.facts
        parent, field, _ = facts.index.places[node]
        if is_debug_output(facts, node) or is_tested(facts, node) or is_written(facts, node):
            return True
        if is_shown(facts, node):
            return False
        if is_output(self.plan, node) or leaves_the_project(self.plan, node) or field == "subject":
            return False
        if (other := compared_with(facts, node)) is not None:
            return is_name(other, "None") or items_of(other) == []
        if field == "iter" or isinstance(parent, cst.Subscript | cst.Attribute):
            return is_list
        if isinstance(parent, cst.Assign):
            target = parent.targets[0].target
            return not isinstance(target, cst.Attribute | cst.Subscript) or bool(
                pick(facts.type_of(target.value), Instance)
                or pick(facts.type_of(target.value), Box)
            )
        if isinstance(parent, cst.StarredDictElement) or getattr(parent, "star", "") == "**":
            return False
        return self._is_followed(node, is_list=is_list)

    def _is_followed(self, node: cst.CSTNode, *, is_list: bool) -> bool:
        """Whether this is no argument of a call, or else one that the analysis sees through."""
        facts = self.facts
        call = facts.index.call_taking(node)
        if not call or node in facts.parameters or facts.calls(call, *_TRANSPARENT):
            return True
        if facts.calls(call, *_TRANSPARENT_TO_ITEMS):
            reads_keys = any(facts.calls(arg.value, "operator.itemgetter") for arg in call.args)
            return (is_list or call.args[0].value is not node) and not reads_keys
        return method_name(call) is not None and bool(pick(facts.type_of(receiver(call)), Box))
