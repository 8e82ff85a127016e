"""Plans the edits to how a hand-written client reads replies, events and cards."""

import functools
import re
from collections.abc import Callable, Mapping

import libcst as cst
from a2a_translator import vocabulary

from a2a_codemods.analysis.library import COLLECTORS, PASS_THROUGH, PICKERS
from a2a_codemods.analysis.syntax import is_name, items_of, method_name, receiver, text_of
from a2a_codemods.analysis.uses import (
    compared_with,
    is_logged,
    is_serialized,
    is_shown,
    is_tested,
    is_written,
    outermost,
)
from a2a_codemods.analysis.values import Box, Function, Instance, Scope, Wire, pick
from a2a_codemods.raw.plan import Client, Edit, Plan
from a2a_codemods.raw.reads import KeyRead, key_read
from a2a_codemods.rewrite.file import File
from a2a_codemods.sdk import changes

_FILE_KEYS = {**vocabulary.FILE_MEMBERS, "fileWithUri": "url"}
_CARD_INTERFACE = {
    "url": "url",
    "preferredTransport": "protocolBinding",
    "protocolVersion": "protocolVersion",
}
_NO_SIMPLE_FORM = {
    ("AgentCard", "additionalInterfaces"),
    ("AgentCard", "security"),
    ("AgentCard", "securitySchemes"),
    ("AgentSkill", "security"),
    ("AgentCapabilities", "stateTransitionHistory"),
    ("File", "fileWithBytes"),
    ("Error", "data"),
}
# 1.0 leaves out what is empty or false.
_OMITTED = {
    **dict.fromkeys(["skills", "tags", "defaultInputModes", "defaultOutputModes"], "[]"),
    **dict.fromkeys(["append", "lastChunk"], "False"),
}
_ERROR_KEYS = {"message": "message", "detail": "message", "title": "message", "code": "code"}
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

    def _refuse(self, clients: set[Client], node: cst.CSTNode, what: str) -> None:
        parent = self.facts.index.parent(node)
        if clients:
            shown = self.facts.index.call_taking(node) or (
                parent if isinstance(parent, cst.BaseExpression | cst.Return) else node
            )
            self.plan.refuse(clients, f"{self.plan.quote(shown)} {what}")

    def _is_diagnostic(self, node: cst.CSTNode) -> bool:
        is_raised = self.facts.index.enclosing(node, cst.Raise) is not None
        return is_raised or is_logged(self.facts, node)

    def _is_output(self, node: cst.CSTNode) -> bool:
        return (
            (is_shown(self.facts, node) or is_serialized(self.facts, node))
            and not self._is_diagnostic(node)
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
        return any(
            isinstance(outer, cst.ExceptHandler)
            or (
                isinstance(outer, cst.If)
                and _STATUS_TEST.search(cst.Module([]).code_for_node(outer.test))
            )
            for outer in index.lineage(node)
        )

    def _decoded(self, node: cst.CSTNode, wires: list[Wire], clients: set[Client]) -> None:
        facts = self.facts
        shapes = {value.shape for value in wires}
        if read := key_read(facts, node):
            rest = {facts.requests[value.request].rest for value in wires}
            edit = self._read(read, shapes, clients, rest=any(rest))
            if edit and (len(rest) > 1 or is_written(facts, read.node) or self._is_shared(node)):
                self._refuse(clients, read.node, "is not only a read of this agent's replies")
            elif edit:
                self.plan.edit(clients, *edit)
        elif shapes == {"Error"}:
            if self._is_output(node):
                self.plan.edit(
                    clients,
                    node,
                    lambda file: file.differs(node, "a 1.0 error also has details under `data`"),
                )
        elif not self._is_harmless(node, is_list=all(shape.startswith("[]") for shape in shapes)):
            self._refuse(clients, node, "passes on the 0.3 JSON")

    def _is_shared(self, node: cst.CSTNode) -> bool:
        """Whether other JSON, or a dict of the program's own, can get here too."""
        return any(
            box.kind == "parsed"
            or (
                isinstance(box.origin, cst.Dict)
                and box.origin.elements
                and box.origin not in self.plan.edits
            )
            for box in pick(self.facts.type_of(node), Box)
        )

    def _is_harmless(self, node: cst.CSTNode, *, is_list: bool) -> bool:
        """Whether a use other than reading a key depends on nothing that changes."""
        facts = self.facts
        parent, field, _ = facts.index.places[node]
        if self._is_diagnostic(node) or is_tested(facts, node) or is_written(facts, node):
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

    def _read(
        self, read: KeyRead, shapes: set[str], clients: set[Client], *, rest: bool
    ) -> tuple[cst.CSTNode, Edit] | None:
        node, key = read.node, read.key
        result = {value.shape for value in pick(self.facts.type_of(node), Wire)}
        if any((shape, key) in _NO_SIMPLE_FORM for shape in shapes) and not self._is_diagnostic(
            node
        ):
            self._refuse(clients, read.owner, "reads something that has another shape in 1.0")
            return None

        def owner(file: File) -> str:
            return file.operand(read.owner)

        def through(function: str, argument_: Callable[[File], str]) -> tuple[cst.CSTNode, Edit]:
            return node, lambda file: f"{file.support(function)}({argument_(file)})"

        def renamed(new_key: str, within: str = "") -> tuple[cst.CSTNode, Edit]:
            return node, lambda file: read.of(file, owner(file) + _path(file, within), new_key)

        is_event = not shapes.isdisjoint({"Event", *changes.EVENTS})
        if (
            rest
            and key in _ERROR_KEYS
            and (
                "Problem" in shapes
                or shapes == {"Task"}
                or ("Wrapper" in shapes and key != "message")
                or (
                    "Wrapper" in shapes
                    and self._is_on_error_path(node)
                    and is_shown(self.facts, node)
                )
            )
        ):
            return node, lambda file: read.of(
                file, f"{owner(file)}.get({file.text('error')}, {{}})", _ERROR_KEYS[key]
            )
        if key == "kind" and (is_event or "Part" in shapes) and not rest:
            return (
                (node, lambda file: read.answering("True"))
                if read.is_test
                else self._kind(read, is_part=not is_event)
            )
        if key == "final" and is_event:
            return (
                (
                    node,
                    lambda file: read.answering(
                        f"{file.support('kind_of')}({owner(file)}) == {file.text('status-update')}"
                    ),
                )
                if read.is_test
                else through("is_final", owner)
            )
        if key == "file" and "Part" in shapes:
            return node, functools.partial(_file, read=read)
        if "File" in shapes and key in _FILE_KEYS:
            return renamed(_FILE_KEYS[key])
        if rest and key == "content" and "Message" in shapes:
            return renamed("parts")
        if "AgentCard" in shapes and key in _CARD_INTERFACE:
            return renamed(_CARD_INTERFACE[key], "supportedInterfaces.0")
        if "AgentCard" in shapes and key == "supportsAuthenticatedExtendedCard":
            return renamed("extendedAgentCard", "capabilities")
        if read.is_test:
            return None
        if "Event" in result and key == "result":
            return through("unwrap", lambda file: file.rest(node))
        if key == "data" and "Data" in shapes:
            return node, owner
        if "Json" in result and not rest and not is_tested(self.facts, node):
            return through("whole_numbers", lambda file: file.rest(node))
        if key in ("state", "role") and ("TaskStatus" in shapes or is_event):
            return self._enum(
                node, vocabulary.STATES if key == "state" else vocabulary.ROLES, rest=rest
            )
        if key in _OMITTED and isinstance(node, cst.Subscript) and "Error" not in shapes:
            return node, lambda file: f"{owner(file)}.get({file.text(key)}, {_OMITTED[key]})"
        return None

    def _literals_compared_with(self, node: cst.CSTNode) -> tuple[cst.Comparison, list[str]] | None:
        comparison = self.facts.index.parent(node)
        if not isinstance(comparison, cst.Comparison) or len(comparison.comparisons) > 1:
            return None
        other = comparison.comparisons[0].comparator
        texts = [text_of(item) for item in items_of(other) or [other]]
        return (comparison, [text for text in texts if text]) if all(texts) else None

    def _kind(self, read: KeyRead, *, is_part: bool) -> tuple[cst.CSTNode, Edit]:
        comparison, kinds = self._literals_compared_with(read.node) or (None, [])
        if comparison and is_part and kinds in (["text"], ["data"]):
            is_negated = isinstance(comparison.comparisons[0].operator, cst.NotEqual | cst.NotIn)
            operator = "not in" if is_negated else "in"
            return (
                comparison,
                lambda file: f"{file.text(kinds[0])} {operator} {file.operand(read.owner)}",
            )
        return read.node, lambda file: f"{file.support('kind_of')}({file.code(read.owner)})"

    def _enum(
        self, node: cst.BaseExpression, names: Mapping[str, str], *, rest: bool
    ) -> tuple[cst.CSTNode, Edit] | None:
        if rest:
            return None
        comparison, texts = self._literals_compared_with(node) or (None, [])
        if not comparison or not all(text in names for text in texts) or "unknown" in texts:
            return node, lambda file: f"{file.support('short_name')}({file.rest(node)})"
        other = comparison.comparisons[0].comparator

        def edit(file: File) -> str:
            return re.sub(
                r"[a-z-]+(?=['\"])", lambda match: names.get(match[0], match[0]), file.raw(other)
            )

        return other, edit


def _path(file: File, dotted: str) -> str:
    steps = dotted.split(".") if dotted else []
    return "".join(f"[{step if step.isdigit() else file.text(step)}]" for step in steps)


def _file(file: File, read: KeyRead) -> str:
    """A part's `file` is now the part itself."""
    part = file.operand(read.owner)
    if isinstance(read.node, cst.Subscript):
        return part
    is_file = f"{file.support('kind_of')}({part}) == {file.text('file')}"
    if read.is_test:
        return read.answering(is_file)
    return f"{part} if {is_file} else {file.code(read.default) if read.default else 'None'}"
