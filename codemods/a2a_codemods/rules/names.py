import re

import libcst as cst

from a2a_codemods.analysis import mocks
from a2a_codemods.analysis.syntax import alternatives, text_of
from a2a_codemods.analysis.uses import is_written
from a2a_codemods.idioms.classes import is_handed_on, names_it_directly
from a2a_codemods.idioms.fallbacks import fallbacks
from a2a_codemods.rewrite.file import File
from a2a_codemods.rewrite.imports import assigns_all
from a2a_codemods.rewrite.rule import Rule
from a2a_codemods.rules.helpers import STAND_INS, stand_in_for
from a2a_codemods.sdk import changes
from a2a_codemods.sdk.facts import OLD

RULE = Rule(
    id="names",
    reason="""
        Any other mention of a 0.3 name, in annotations too, gets the name of its successor. One
        that has none is marked.
    """,
    before="""
        from a2a.types import DataPart, MessageSendParams, TextPart

        def send(params: "MessageSendParams", extra: list[TextPart | DataPart]) -> None: ...
    """,
    after="""
        from a2a.types import Part, SendMessageRequest

        def send(params: "SendMessageRequest", extra: list[Part]) -> None: ...
    """,
)

# Classes that share their successor with others, and so cannot be told apart by it.
_MERGED = changes.PARTS - {"Part"} | changes.SCHEMES
# The functions and keywords that ask nothing of a class but that it is one.
_TAKES_ANY_CLASS = re.compile(
    r"assert.*|issubclass|register|dispatch|object|(get|has)attr|default_factory|bound|TypeVar"
)


@RULE.on(cst.Import, cst.ImportFrom, anywhere=True)
def imports(node: cst.CSTNode, file: File) -> cst.CSTNode:
    """Imports are settled last, once it is known which names are still used."""
    return node


@RULE.on(cst.Name, cst.Attribute)
def reference(node: cst.BaseExpression, file: File) -> str | None:
    facts = file.facts
    name = facts.symbol(node)
    if not name or is_written(facts, node) or not names_it_directly(file, node):
        return None
    if name in ("ClientEvent", "UpdateEvent"):
        return re.sub(r"Task\w*", lambda match: file.sdk(match[0]), OLD[name].type)
    if name == "Consumer":
        callable_, coroutine = (
            file.imported("collections.abc", n) for n in ("Callable", "Coroutine")
        )
        return f"{callable_}[..., {coroutine}[object, object, object]]"
    successor = changes.successor(name)
    if not successor:
        file.manual(node, f"1.x has no {name}")
        return None
    if name in _MERGED and is_handed_on(file, node):
        file.manual(node, f"{name} became {successor}, which is not the same; check its use")
    elif changes.is_message(name) and _goes_to_a_library(file, node):
        file.manual(node, f"{name} is no longer a pydantic model; see that this call can use it")
    if name == "EventQueue" and facts.calls(file.index.call_taking(node), *mocks.FACTORIES):
        return file.sdk("EventQueueLegacy")
    return file.renamed(node, successor)


def _goes_to_a_library(file: File, node: cst.CSTNode) -> bool:
    """Whether a class is given to code out of sight, which may take it for a pydantic model."""
    facts, call = file.facts, file.index.call_taking(node)
    if not call or call not in facts.unfollowed or facts.calls(call, *mocks.FACTORIES):
        return False
    keyword = getattr(file.index.parent(node), "keyword", None)
    called = getattr(call.func, "attr", call.func)
    words = (name.value for name in (keyword, called) if isinstance(name, cst.Name))
    return not any(map(_TAKES_ANY_CLASS.fullmatch, words)) and is_handed_on(file, node)


@RULE.on(cst.BinaryOperation)
def union_members(node: cst.BinaryOperation, file: File) -> str | None:
    members = alternatives(node)
    if len(members) == 1 or not any(
        file.facts.symbol(member) in changes.RENAMED.keys() | changes.REPLIES for member in members
    ):
        return None
    spellings = [
        file.raw(m)
        for member in members
        for m in alternatives(file.rewritten(member).with_changes(lpar=(), rpar=()))
    ]
    return " | ".join(dict.fromkeys(spellings))


@RULE.on(cst.SimpleString, anywhere=True)
def quoted_annotation(node: cst.SimpleString, file: File) -> str | None:
    inner = file.facts.quoted.get(node)
    if not inner or file.rewritten(inner) is inner:
        return None
    return f"{node.prefix}{node.quote}{file.code(inner)}{node.quote}"


def _renamed_fallbacks(file: File) -> dict[cst.CSTNode, str]:
    """Each fallback for a name that the code now knows by another, with that other."""
    return {
        definition: changes.RENAMED[name]
        for binding in file.names.bindings
        if (name := file.facts.symbol(binding.alias)) in changes.RENAMED and name not in STAND_INS
        for definition in fallbacks(file, binding)
    }


@RULE.on(cst.Assign, anywhere=True)
def fallback(node: cst.Assign, file: File) -> str | None:
    """`except ImportError: TextPart = None` must define the name that is now imported."""
    renamed = _renamed_fallbacks(file) if file.index.enclosing(node, cst.ExceptHandler) else {}
    targets = [target.target for target in node.targets]
    if renamed.keys().isdisjoint(targets):
        return None
    names = (renamed.get(target) or file.code(target) for target in targets)
    return " = ".join([*dict.fromkeys(names), file.code(node.value)])


@RULE.on(cst.Try)
def other_fallback(node: cst.Try, file: File) -> None:
    for definition, name in _renamed_fallbacks(file).items():
        is_assigned = isinstance(file.index.parent(definition), cst.AssignTarget)
        if not is_assigned and file.index.enclosing(definition, cst.Try) is node:
            file.manual(definition, f"the code now uses `{name}`; make this fallback define that")


@RULE.on(cst.Try)
def exported_fallback(node: cst.Try, file: File) -> None:
    """Other modules get a changed name from the SDK itself, and so bypass this `try`."""
    for binding in file.names.bindings:
        name, local = file.facts.symbol(binding.alias), binding.imported.local
        is_changed = name in changes.RENAMED or name in STAND_INS
        is_exported = is_changed and (file.module.scope.path, local) in file.facts.imported
        is_here = is_exported and file.index.enclosing(binding.line, cst.Try) is node
        if is_here and any(fallbacks(file, binding)):
            file.differs(node, "the modules that imported these now need the SDK, with no fallback")


@RULE.on(cst.List, cst.Tuple, anywhere=True)
def exports(node: cst.List | cst.Tuple, file: File) -> cst.CSTNode | None:
    if not assigns_all(file.index.parent(node)):
        return None
    bindings = {binding.imported.local: binding for binding in file.names.bindings}
    gone = {}
    for element in node.elements:
        binding = bindings.get(local := text_of(element.value) or "")
        if not binding or not (name := file.facts.symbol(binding.alias)):
            continue
        if name in STAND_INS:
            stand_in_for(file, binding, name)
        elif changes.successor(name) != name:
            gone[element] = local
    if not gone:
        return None
    file.manual(
        node, f"{', '.join(gone.values())} can no longer be exported; tell this package's users"
    )
    kept = [element for element in node.elements if element not in gone]
    if kept:
        kept[-1] = kept[-1].with_changes(comma=node.elements[-1].comma)
    return node.with_changes(elements=kept)


@RULE.on(cst.FormattedStringExpression)
def self_documenting(node: cst.FormattedStringExpression, file: File) -> list[cst.CSTNode] | None:
    """`f"{x=}"` prints its own source, which must go on reading as it did."""
    if not node.equal or (expression := file.rewritten(node.expression)) is node.expression:
        return None
    label = cst.FormattedStringText(file.raw(node.expression) + file.raw(node.equal))
    conversion = node.conversion or (None if node.format_spec else "r")
    return [label, node.with_changes(expression=expression, equal=None, conversion=conversion)]
