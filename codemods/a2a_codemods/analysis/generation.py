"""Tells the modules that are written for 0.3 from those that are already on 1.x.

Much code, such as `if task.status.message:`, is valid on both and means something else on each.
A module with nothing but such code is taken to be like the rest of its project.
"""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path

import libcst as cst

from a2a_codemods.analysis.bindings import imported_module
from a2a_codemods.analysis.facts import Facts, ParsedModule
from a2a_codemods.analysis.fields import field_access
from a2a_codemods.analysis.syntax import method_name, receiver
from a2a_codemods.findings import SUPPORT_MODULE, TODO
from a2a_codemods.sdk import changes
from a2a_codemods.sdk.facts import NEW, OLD
from a2a_translator import vocabulary

# Each choice begins with a plain letter, which is many times quicker to search for than `\b`.
_NEW_WORDS = re.compile(
    rf"{re.escape(TODO)}|{SUPPORT_MODULE}\b(?<=\b{SUPPORT_MODULE})"
    r"|T(?<!\wT)askState\.TASK_STATE_|R(?<!\wR)ole\.ROLE_|TransportProtocol\.[A-Z]"
    r"|s(?<!\ws)upported_(?:interfaces|protocol_bindings)\b|supportedInterfaces"
    rf"|return_immediately\b(?<=\breturn_immediately)"
)
_VERSION_HEADER = re.compile(rf"{vocabulary.VERSION_HEADER}(?<!X-{vocabulary.VERSION_HEADER})")
_PROTOBUF_METHODS = {"HasField", "WhichOneof", "CopyFrom", "ClearField", "MergeFrom"}


def modules_on_0_3(
    facts: Facts, texts: Mapping[Path, str], *, unless_shown: bool = True
) -> set[Path]:
    """With `unless_shown`, a module that gives no sign counts as 0.3 unless its project is 1.x."""
    old, new = set(), set()
    for path, module in facts.modules.items():
        looks_new = _NEW_WORDS.search(texts[path]) is not None or _uses_1_x(facts, module)
        if _has_old_name(facts, module, guarded_too=not looks_new):
            old.add(path)
        elif looks_new:
            new.add(path)
        elif _uses_0_3(facts, module):
            old.add(path)
        elif _VERSION_HEADER.search(texts[path]):  # Which 0.3 code may name too, so it comes late.
            new.add(path)
        elif _sends_0_3(facts, module):
            old.add(path)
    if not unless_shown:
        return old
    return facts.modules.keys() - new if old or not new else set()


def _sdk_imports(module: ParsedModule) -> Iterator[tuple[cst.ImportFrom, str, str]]:
    for statement in module.nodes(cst.ImportFrom):
        source = imported_module(statement)
        if source.partition(".")[0] == "a2a" and not isinstance(statement.names, cst.ImportStar):
            yield from ((statement, source, alias.evaluated_name) for alias in statement.names)


def _has_old_name(facts: Facts, module: ParsedModule, *, guarded_too: bool) -> bool:
    """Whether a name that only 0.3 has is imported or used, with no TODO to say that it is known.

    Code that supports both versions has imports, or else its old members, under a `try`.
    """
    nodes: list[cst.CSTNode] = [
        statement
        for statement, source, name in _sdk_imports(module)
        if OLD.exports(source, name) and not NEW.exports(source, name)
        if guarded_too or not facts.index.enclosing(statement, cst.Try)
    ]
    attributes = module.nodes(cst.Attribute)
    members = [a for a in attributes if a.attr.value in OLD[facts.symbol(a.value)].members]
    if guarded_too or not any(facts.index.enclosing(s, cst.Try) for s, *_ in _sdk_imports(module)):
        nodes += [m for m in members if guarded_too or not _is_tried(facts, m)]
    return not all(_has_todo(facts, node) for node in nodes)


def _is_tried(facts: Facts, member: cst.Attribute) -> bool:
    if facts.index.enclosing(member, cst.ExceptHandler):
        return True
    attempt = facts.index.enclosing(member, cst.Try)
    caught = (handler.type for handler in attempt.handlers if handler.type) if attempt else ()
    return any(facts.index.named(classes, "AttributeError") for classes in caught)


def _has_todo(facts: Facts, node: cst.CSTNode) -> bool:
    lines = getattr(facts.index.statement(node), "leading_lines", ())
    tree = facts.modules[facts.path(node)].tree
    above = [*lines, *(tree.header if facts.index.statement(node) is tree.body[0] else ())]
    return any(line.comment and line.comment.value.startswith(TODO) for line in above)


def _uses_1_x(facts: Facts, module: ParsedModule) -> bool:
    if any(
        NEW.exports(source, name) and not OLD.exports(source, name)
        for _, source, name in _sdk_imports(module)
    ):
        return True
    for call in module.nodes(cst.Call):
        if method_name(call) in _PROTOBUF_METHODS and facts.classes(receiver(call)):
            return True
        if model := facts.symbol(call.func):
            keywords = {arg.keyword.value for arg in call.args if arg.keyword}
            if keywords & NEW[model].signature.parameters.keys() - OLD[
                model
            ].signature.parameters.keys() and not keywords & {"params", "root", "kind"}:
                return True
            if model in changes.ENVELOPES and keywords and "params" not in keywords:
                return True
    return False


def _uses_0_3(facts: Facts, module: ParsedModule) -> bool:
    for node in module.nodes(cst.Attribute):
        access = field_access(facts, node)
        if access and OLD[access.owner].kind == "model" and not access.new:
            return True
        if node.attr.value.startswith("model_") and any(
            map(changes.is_message, facts.classes(node.value) | {facts.symbol(node.value)})
        ):
            return True
        if (name := facts.symbol(node)) and changes.successor(name) != name:
            return True
    for call in module.nodes(cst.Call):
        if changes.is_message(model := facts.symbol(call.func)):
            keywords = (arg.keyword.value for arg in call.args if arg.keyword)
            if any(keyword not in NEW[model].fields for keyword in keywords):
                return True
    return False


def _sends_0_3(facts: Facts, module: ParsedModule) -> bool:
    return any(
        request.operations
        for call, request in facts.requests.items()
        if facts.path(call) == module.scope.path
    )
