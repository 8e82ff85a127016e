"""Goes through each use that a hand-written client makes of a reply, an event or a card."""

import functools
import re

import libcst as cst

from a2a_codemods.analysis.library import COLLECTORS, PASS_THROUGH, PICKERS
from a2a_codemods.analysis.syntax import is_name, items_of, method_name, receiver
from a2a_codemods.analysis.uses import (
    compared_with,
    is_diagnostic,
    is_serialized,
    is_shown,
    is_tested,
    is_written,
    outermost,
)
from a2a_codemods.analysis.values import Box, Function, Instance, Scope, Wire, pick
from a2a_codemods.raw.branches import has_failed
from a2a_codemods.raw.keys import Reading
from a2a_codemods.raw.plan import Client, Plan
from a2a_codemods.raw.reads import KeyRead, key_read
from a2a_codemods.rewrite.file import File
from a2a_translator import vocabulary

_STATUS_TEST = re.compile(r"status_code|\.status\b|is_error|is_success|\.ok\b")
# Library functions that neither look inside a value nor hide it from the analysis.
_TRANSPARENT = {
    *("len", "isinstance", "bool", "enumerate", "zip", "filter", "typing.cast", "dict"),
    *COLLECTORS,
    *PICKERS,
    *PASS_THROUGH,
}


class ReplyPlanner:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.facts = plan.facts

    @functools.cached_property
    def called(self) -> set[Scope]:
        """The functions that the project itself refers to."""
        return {f.scope for type_ in set(self.facts.types.values()) for f in pick(type_, Function)}

    def run(self) -> None:
        facts = self.facts
        for node, type_ in self.plan.job.typed():
            wires = [value for value in pick(type_, Wire) if value.shape != "Json"]
            if wires and self._is_error_text(node):
                continue
            clients = {self.plan.client(value.request) for value in wires}
            if decoded := [value for value in wires if not value.encoded]:
                self._decoded(node, decoded, clients)
            elif wires:
                self._encoded(node, wires, clients)
            elif pick(type_, Box) and (self._is_output(node) or self._leaves_the_project(node)):
                held = [
                    value
                    for value in pick(facts.contents(type_), Wire)
                    if value.shape not in ("Json", "Error") and not value.encoded
                ]
                self._refuse(
                    {self.plan.client(value.request) for value in held},
                    node,
                    "passes on the 0.3 JSON",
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
        return self._is_on_error_path(read.node) and is_shown(facts, read.node)

    def _refuse(self, clients: set[Client], node: cst.CSTNode, what: str) -> None:
        parent = self.facts.index.parent(node)
        if clients:
            shown = self.facts.index.call_taking(node) or (
                parent if isinstance(parent, cst.BaseExpression | cst.Return) else node
            )
            self.plan.refuse(clients, f"{self.plan.quote(shown)} {what}")

    def _is_output(self, node: cst.CSTNode) -> bool:
        return (
            (is_shown(self.facts, node) or is_serialized(self.facts, node))
            and not is_diagnostic(self.facts, node)
            and self.facts.index.call_taking(node) not in self.facts.requests
        )

    def _leaves_the_project(self, node: cst.CSTNode) -> bool:
        """Whether this is returned by a function that only outsiders can be calling."""
        if not isinstance(
            self.facts.index.parent(outermost(self.facts, node)), cst.Return | cst.Yield
        ):
            return False
        return self.facts.scopes[self.facts.index.scope(node)] not in self.called

    def _encoded(self, node: cst.CSTNode, wires: list[Wire], clients: set[Client]) -> None:
        facts = self.facts
        parent = facts.index.parent(node)
        if isinstance(parent, cst.Attribute) and parent.attr.value in ("status_code", "status"):
            if any(facts.requests[value.request].rest for value in wires):
                self._status(parent, clients)
        elif all(value.shape == "Problem" for value in wires):
            return
        elif (
            self._is_output(node) and not self._is_on_error_path(node)
        ) or self._leaves_the_project(node):
            self._refuse(clients, node, "passes on the 0.3 JSON")
        elif (read := key_read(facts, node)) and read.key.strip(" :") not in (
            "data",
            "event",
            "DONE",
            "[DONE]",
        ):
            self._refuse(clients, node, "searches the reply's text")
        elif (call := facts.index.call_taking(node)) and (
            facts.sdk_method(call) or facts.external(call.func).startswith("re.")
        ):
            self._refuse(clients, node, "reads the 0.3 JSON")

    def _status(self, node: cst.Attribute, clients: set[Client]) -> None:
        other = compared_with(self.facts, node)
        for literal in (items_of(other) or [other]) if other else ():
            old = literal.evaluated_value if isinstance(literal, cst.Integer) else None
            if changed := {e.http for e in vocabulary.ERRORS if e.old_http == old} - {old}:

                def edit(file: File, old: object = old, new: int = min(changed)) -> str:
                    file.differs(
                        node,
                        f"1.0 answers {new} where 0.3 answered {old}, and for other errors too",
                    )
                    return str(new)

                self.plan.edit(clients, literal, edit)

    def _is_on_error_path(self, node: cst.CSTNode) -> bool:
        index = self.facts.index
        if (failed := has_failed(self.facts, node)) is not None:
            return failed
        return any(
            isinstance(outer, cst.ExceptHandler)
            or (
                isinstance(outer, cst.If)
                and _STATUS_TEST.search(cst.Module([]).code_for_node(outer.test))
            )
            for outer in index.lineage(node)
        )

    def _decoded(self, node: cst.CSTNode, wires: list[Wire], clients: set[Client]) -> None:
        shapes = {value.shape for value in wires}
        if read := key_read(self.facts, node):
            self._keyed(read, wires, clients)
        elif shapes == {"Error"}:
            if self._is_output(node):
                note = "a 1.0 error also has details under `data`"
                self.plan.edit(clients, node, lambda file: file.differs(node, note))
        elif not self._is_harmless(node, is_list=all(shape.startswith("[]") for shape in shapes)):
            self._refuse(clients, node, "passes on the 0.3 JSON")

    def _keyed(self, read: KeyRead, wires: list[Wire], clients: set[Client]) -> None:
        facts = self.facts
        shapes = {value.shape for value in wires}
        bindings = {facts.requests[value.request].rest for value in wires}
        if self._reads_problem(read):
            shapes = {"Problem"}
        reading = Reading(facts, read, shapes, rest=any(bindings))
        if reading.has_no_simple_form and not is_diagnostic(facts, read.node):
            self._refuse(clients, read.owner, "reads something that has another shape in 1.0")
        elif edit := reading.edit():
            if len(bindings) > 1 or is_written(facts, read.node) or self._is_shared(read.owner):
                self._refuse(clients, read.owner, "is not only a read of this agent's replies")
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
        if is_diagnostic(self.facts, node) or is_tested(facts, node) or is_written(facts, node):
            return True
        if self._is_output(node) or self._leaves_the_project(node) or field == "subject":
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
        call = facts.index.call_taking(node)
        if not call or node in facts.parameters or facts.calls(call, *_TRANSPARENT):
            return True
        return method_name(call) is not None and bool(pick(facts.type_of(receiver(call)), Box))
