"""Whether a message takes a copy of a value, and where that copy can be found."""

import libcst as cst

from a2a_codemods.analysis.facts import Slot
from a2a_codemods.analysis.fields import field_access
from a2a_codemods.analysis.syntax import (
    is_name,
    keyed_values,
    method_name,
    path_of,
    receiver,
)
from a2a_codemods.analysis.uses import is_written, outermost
from a2a_codemods.idioms.fields import holds_repeated, is_message_item
from a2a_codemods.rewrite.file import File
from a2a_codemods.sdk import changes
from a2a_codemods.sdk.facts import OLD

# Fields whose value simply becomes its former wrapper.
_WRAPPED = ("root", "file", "params")
# Where the SDK's functions put their arguments.
_BUILT_INTO = {
    ("new_task", "request"): "history[0]",
    ("new_agent_parts_message", "parts"): "parts",
    ("new_artifact", "parts"): "parts",
    ("completed_task", "artifacts"): "artifacts",
    ("completed_task", "history"): "history",
}


def shared_by(line: cst.CSTNode, name: str) -> list[tuple[cst.BaseExpression, str]]:
    """Where a statement puts a variable's object, each with the subscript that finds it there."""
    match line:
        case cst.SimpleStatementLine(body=[cst.Assign(targets=targets, value=value)]):
            places = [each.target for each in targets]
            if is_name(value, name) or any(is_name(place, name) for place in places):
                kinds = (cst.Name, cst.Attribute, cst.Subscript)
                return [(p, "") for p in places if isinstance(p, kinds) and not is_name(p, name)]
        case cst.SimpleStatementLine(body=[cst.Expr(cst.Call(args=[cst.Arg(value)]) as call)]):
            if method_name(call) == "append" and is_name(value, name):
                return [(receiver(call), "[-1]")]
    return []


def is_copied(file: File, node: cst.CSTNode) -> bool:
    parent, slot = file.index.parent(node), file.facts.slots.get(node)
    if isinstance(parent, cst.Element | cst.StarredElement):
        return is_copied(file, file.index.parent(parent))
    if (outer := outermost(file.facts, node)) is not node:
        return is_copied(file, outer)
    if isinstance(parent, cst.DictElement) and parent.value is node:
        taker = file.index.call_taking(file.index.parent(parent))
        if taker and method_name(taker) == "model_copy":
            return any(map(changes.is_message, file.facts.classes(receiver(taker))))
    if isinstance(parent, cst.NamedExpr) and parent.target is node:
        return is_copied(file, parent)
    if isinstance(node, cst.List) and isinstance(parent, cst.BinaryOperation):
        return is_copied(file, parent)
    if isinstance(parent, cst.AugAssign | cst.Assign) and parent.value is node:
        target = parent.target if isinstance(parent, cst.AugAssign) else parent.targets[0].target
        is_extended = isinstance(parent, cst.AugAssign) and holds_repeated(
            file.facts.type_of(target)
        )
        if is_extended or is_message_item(file, target):
            return True
    call = file.index.call_taking(node)
    if (slot and slot.name in _WRAPPED) or file.facts.calls(call, "list"):
        return call is not None and is_copied(file, call)
    if not slot:
        # A constructor that goes through the 0.3 model has no slots, but copies all the same.
        is_named = isinstance(parent, cst.Arg) and parent.value is node and not parent.star
        return is_named and call is not None and changes.is_message(file.facts.symbol(call.func))
    return changes.is_message(slot.owner) or (slot.owner, slot.name) in _BUILT_INTO


def _location_in_result(file: File, node: cst.BaseExpression, call: cst.Call) -> str | None:
    """Where an argument ends up, if the project's function builds it into what it returns."""
    facts, index = file.facts, file.index
    parameter = facts.parameters.get(node) or facts.variadic.get(node)
    if not isinstance(parameter, cst.Param) or len(facts.type_of(call.func)) != 1:
        return None
    function = index.scope(parameter)
    returns = index.find(function, cst.Return)
    names = [n for n in index.find(function, cst.Name) if n.value == parameter.name.value]
    copied = [name for name in names if is_copied(file, name)]
    if len(returns) != 1 or len(copied) != 1 or returns[0] not in index.lineage(copied[0]):
        return None
    if any(is_written(facts, name) for name in names) or any(arg.star == "*" for arg in call.args):
        return None
    result = location_of(file, call)
    inside = result and location_of(file, copied[0], returned=result)
    if not inside or node not in facts.variadic:
        return inside
    gathered = [arg.value for arg in call.args if arg.value in facts.variadic]
    return f"{inside}[{gathered.index(node)}]"


def _location_in_argument(file: File, node: cst.BaseExpression, call: cst.Call) -> str | None:
    """Where an argument ends up, if the project's function always puts it into another one."""
    facts, index = file.facts, file.index
    parameter = facts.parameters.get(node)
    if not isinstance(parameter, cst.Param) or len(facts.type_of(call.func)) != 1:
        return None
    function = index.scope(parameter)
    names = [n for n in index.find(function, cst.Name) if n.value == parameter.name.value]
    copied = [name for name in names if is_copied(file, name)]
    if not isinstance(function, cst.FunctionDef) or len(copied) != 1:
        return None
    line = index.statement(copied[0])
    exits = (index.order(each) for each in index.find(function, cst.Return))
    is_sure = index.parent(line) is function.body and all(at > index.order(line) for at in exits)
    if not is_sure or function.asynchronous or any(is_written(facts, name) for name in names):
        return None
    for place, suffix in shared_by(line, parameter.name.value):
        base, dot, rest = (path_of(place) or "[").partition(".")
        later = (a for a in index.find(function, cst.Attribute) if index.order(a) > index.end(line))
        if "[" in base + rest or any(a.attr.value in rest.split(".") for a in later):
            return None
        steps = ((field_access(facts, a), a.attr.value) for a in index.find(place, cst.Attribute))
        if any(access and (not access.new or access.new_name != name) for access, name in steps):
            return None
        given = {
            taker.name.value: arg.value
            for arg in call.args
            if isinstance(taker := facts.parameters.get(arg.value), cst.Param)
        }
        if base == "self" and method_name(call):
            given[base] = receiver(call)
        if base in given and (owner := spelling(file, given[base])):
            return f"{owner}{dot}{rest}{suffix}"
    return None


def location_of(file: File, node: cst.BaseExpression, returned: str | None = None) -> str | None:
    """Where the copy of this value can be found once the statement has run.

    `returned` is where the caller keeps the result, if the statement is a `return`.
    """
    parent, slot = file.index.parent(node), file.facts.slots.get(node)
    if isinstance(parent, cst.Return):
        return returned
    if isinstance(parent, cst.NamedExpr):
        return location_of(file, parent, returned)
    if isinstance(parent, cst.Element) and isinstance(held := file.index.parent(parent), cst.List):
        return _location_of_item(file, held, held.elements.index(parent), returned)
    if call := file.index.call_taking(node):
        if method_name(call) == "append" and path_of(receiver(call)):
            return f"{file.code(receiver(call))}[-1]"
        if method_name(call) == "insert" and path_of(receiver(call)):
            return _location_of_inserted(file, receiver(call), call.args[0].value)
        if file.facts.calls(call, "list"):
            return location_of(file, call, returned)
        if not slot and not returned and not file.facts.symbol(call.func):
            return _location_in_result(file, node, call) or _location_in_argument(file, node, call)
        if slot and (inside := _BUILT_INTO.get((slot.owner, slot.name))):
            outer = location_of(file, call, returned)
            return outer and f"{outer}.{inside}"
        slot = slot or _named_field(file, call, node)
        if not slot or not changes.is_message(slot.owner):
            return None
        if not (outer := location_of(file, call, returned)):
            return None
        if slot.name in _WRAPPED:
            return outer
        return f"{outer}.{slot.name}" if changes.new_field(slot.owner, slot.name) else None
    if isinstance(parent, cst.Assign | cst.AnnAssign) and not (slot and "dict" in slot.type):
        target = parent.targets[0].target if isinstance(parent, cst.Assign) else parent.target
        return spelling(file, target)
    return None


def _location_of_inserted(
    file: File, target: cst.BaseExpression, index: cst.BaseExpression
) -> str | None:
    """`insert` takes an index beyond either end of the list for that end."""
    items, at = file.code(target), file.code(index)
    if isinstance(index, cst.Integer):
        return f"{items}[0]" if at == "0" else f"{items}[min({at}, len({items}) - 1)]"
    size = index.expression if isinstance(index, cst.UnaryOperation) else index
    if not isinstance(size, cst.Name | cst.Integer):
        return None
    return f"{items}[{file.support('inserted_index')}({items}, {at})]"


def _location_of_item(
    file: File, held: cst.List, position: int, returned: str | None
) -> str | None:
    """An item is counted from whichever end of the whole list it is a known distance from."""
    parent, call = file.index.parent(held), file.index.call_taking(held)
    is_spread = [isinstance(element, cst.StarredElement) for element in held.elements]
    from_start, from_end = not any(is_spread[:position]), not any(is_spread[position:])
    if isinstance(parent, cst.AugAssign) or (call and method_name(call) == "extend"):
        extended = receiver(call) if call else cst.ensure_type(parent, cst.AugAssign).target
        outer, from_start = spelling(file, extended), False
    elif isinstance(parent, cst.BinaryOperation) and isinstance(parent.operator, cst.Add):
        outer = location_of(file, parent, returned)
        from_start, from_end = from_start and parent.left is held, from_end and parent.right is held
    else:
        outer = location_of(file, held, returned)
    if not outer or not (from_start or from_end):
        return None
    return f"{outer}[{position if from_start else position - len(held.elements)}]"


def spelling(file: File, place: cst.BaseExpression) -> str | None:
    return file.code(place) if path_of(place) else None


def _named_field(file: File, call: cst.Call, value: cst.BaseExpression) -> Slot | None:
    """The field of a constructor that goes through the 0.3 model, and so has no slots."""
    model = file.facts.symbol(call.func)
    keywords = (name for name, given in keyed_values(call).items() if given is value)
    name = OLD[model].field_named(next(keywords, ""))
    return Slot(model, name, OLD[model].fields[name].type) if name else None
