import libcst as cst

from a2a_codemods.analysis.facts import Facts
from a2a_codemods.analysis.origins import assigned_value, sole_use_value
from a2a_codemods.analysis.syntax import argument, is_name, name_arguments, parameters_of
from a2a_codemods.analysis.values import Function, pick
from a2a_codemods.project.filter import is_test
from a2a_codemods.rewrite.file import File
from a2a_codemods.rewrite.job import Job
from a2a_codemods.rewrite.rule import Rule
from a2a_codemods.sdk.facts import OLD

RULE = Rule(
    id="chunks",
    reason="""
        A chunk that is appended to an artifact that the task lacks now fails the call; 0.3 streamed
        it and left it out of the task. One with a new id is sent as an artifact of its own.
    """,
    before="""
        from a2a.server.tasks import TaskUpdater

        async def send(updater: TaskUpdater, parts):
            await updater.add_artifact(parts, append=True)
    """,
    after="""
        from a2a.server.tasks import TaskUpdater

        async def send(updater: TaskUpdater, parts):
            # TODO(a2a-migrate): chunks behaviour differs: a new id cannot be appended to, so the task now keeps each chunk
            await updater.add_artifact(parts, append=False)
    """,  # noqa: E501
)

_EVENT = "TaskArtifactUpdateEvent"
_REPEATING = (cst.For, cst.While, cst.BaseComp, cst.FunctionDef, cst.Lambda)
_WITH_NEW_ID = ("new_artifact", "new_text_artifact", "new_data_artifact")


def _sent(facts: Facts, call: cst.Call) -> dict[str | None, cst.BaseExpression] | None:
    """The arguments of a call that makes an artifact's update."""
    if facts.symbol(call.func) == _EVENT:
        parameters = []
    elif (method := facts.sdk_method(call)) and method.name == "add_artifact":
        parameters = [*OLD["TaskUpdater"].methods[method.name].parameters]
    else:
        return None
    return {name: arg.value for name, arg in name_arguments(call, parameters)}


def _has_new_id(facts: Facts, sent: dict[str | None, cst.BaseExpression]) -> bool:
    if None in sent:
        return False
    if "artifact" in sent:
        return _is_new(facts, sent["artifact"])
    return "artifact_id" not in sent or _is_new(facts, sent["artifact_id"])


def _is_new(facts: Facts, node: cst.BaseExpression | None, unset: set[str] | None = None) -> bool:
    """Whether an artifact or an id is made afresh for this use.

    Within a helper, `unset` names the parameters that its call leaves as None.
    """
    index = facts.index
    match node:
        case cst.Name() if (value := sole_use_value(facts, node)) and value is not node:
            around = {*index.lineage(node)}.difference(index.lineage(value))
            is_reused = any(isinstance(outer, _REPEATING) for outer in around)
            return not is_reused and _is_new(facts, value, unset)
        case cst.BooleanOperation(left=cst.Name() as left, operator=cst.Or()):
            return left.value in (unset or ()) and _is_new(facts, node.right, unset)
        case cst.Call() if facts.symbol(node.func) == "Artifact":
            identifier = argument(node, None, "artifact_id") or argument(node, None, "artifactId")
            return _is_new(facts, identifier, unset)
        case cst.Call() if functions := pick(facts.type_of(node.func), Function):
            return unset is None and all(_returns_new(facts, node, f.scope.node) for f in functions)
        case cst.Call() if facts.calls(node, "str"):
            return _is_new(facts, argument(node, 0), unset)
        case cst.Call():
            return facts.symbol(node.func) in _WITH_NEW_ID or facts.calls(node, "uuid.uuid4")
        case cst.Attribute(attr=cst.Name(value="hex")):
            return _is_new(facts, node.value, unset)
        case cst.FormattedString():
            holes = index.find(node, cst.FormattedStringExpression)
            return any(_is_new(facts, hole.expression, unset) for hole in holes)
    return False


def _returns_new(facts: Facts, call: cst.Call, function: cst.CSTNode) -> bool:
    if not isinstance(function, cst.FunctionDef) or any(arg.star for arg in call.args):
        return False
    passed = {facts.parameters.get(arg.value) for arg in call.args}
    unset = {
        p.name.value
        for p in parameters_of(function)
        if p not in passed and is_name(p.default, "None")
    }
    returns = facts.index.find(function, cst.Return)
    return bool(returns) and all(_is_new(facts, each.value, unset) for each in returns)


def _starts_an_artifact(job: Job) -> bool:
    """Whether the project sends an artifact whose id a later chunk could have too."""
    facts = job.facts
    for call in facts.everywhere(cst.Call):
        sent = _sent(facts, call)
        if sent and not is_name(sent.get("append"), "True") and not _has_new_id(facts, sent):
            return True
        if facts.symbol(call.func) == "Task" and argument(call, None, "artifacts"):
            return True
    return False


@RULE.on(cst.Name, cst.UnaryOperation, cst.Comparison)
def append_flag(node: cst.BaseExpression, file: File) -> str | None:
    facts = file.facts
    slot = facts.slots.get(node)
    call = file.index.call_taking(node) if slot and slot.name == "append" else None
    sent = _sent(facts, call) if call and not is_name(node, "False", "None") else None
    # An event that is only built, as a test's is, never meets a task.
    if not call or not sent or not _is_enqueued(facts, call):
        return None
    if _has_new_id(facts, sent):
        file.differs(node, "a new id cannot be appended to, so the task now keeps each chunk")
        return "False"
    if is_name(assigned_value(facts, node), "True") and not file.job.derive(_starts_an_artifact):
        file.manual(node, "appending to no artifact now fails; send the first chunk without this")
    return None


def _is_enqueued(facts: Facts, call: cst.Call) -> bool:
    if facts.symbol(call.func) != _EVENT:
        return True
    modules = (m for m in facts.modules.values() if not is_test(m.scope.path))
    return not is_test(facts.path(call)) and any(
        facts.index.named(module.tree, "enqueue_event") for module in modules
    )
