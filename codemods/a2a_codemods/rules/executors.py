import libcst as cst

from a2a_codemods.analysis.fields import field_access
from a2a_codemods.analysis.syntax import (
    argument,
    find,
    is_name,
    method_name,
    parameters_of,
    path_of,
    text_of,
)
from a2a_codemods.analysis.uses import handlers_around, is_written
from a2a_codemods.analysis.values import is_vague
from a2a_codemods.idioms.calls import call_arguments, construct, survey_servers
from a2a_codemods.idioms.enums import constant_value
from a2a_codemods.idioms.fields import assigned_field
from a2a_codemods.idioms.finality import final_states
from a2a_codemods.rewrite import comments
from a2a_codemods.rewrite.arguments import Arguments
from a2a_codemods.rewrite.file import File
from a2a_codemods.rewrite.job import Job
from a2a_codemods.rewrite.rule import Rule
from a2a_codemods.sdk import changes
from a2a_codemods.sdk.facts import NEW
from a2a_translator import vocabulary

RULE = Rule(
    id="executors",
    reason="""
        Status updates have no `final` flag: the state alone ends a stream. And 1.x's default
        handler refuses updates that come before a `Task`, so an executor that is served from
        outside the migrated code now sends one first.
    """,
    before="""
        from a2a.server.agent_execution import AgentExecutor
        from a2a.server.tasks import TaskUpdater

        class Asker(AgentExecutor):
            async def execute(self, context, event_queue):
                updater = TaskUpdater(event_queue, context.task_id, context.context_id)
                await updater.requires_input(final=True)
    """,
    after="""
        from a2a.helpers import new_task_from_user_message
        from a2a.server.agent_execution import AgentExecutor
        from a2a.server.tasks import TaskUpdater

        class Asker(AgentExecutor):
            async def execute(self, context, event_queue):
                if not context.current_task:
                    await event_queue.enqueue_event(new_task_from_user_message(context.message))
                updater = TaskUpdater(event_queue, context.task_id, context.context_id)
                await updater.requires_input()
    """,
)

_EVENT = "TaskStatusUpdateEvent"
_STATE_DECIDES = "`final` is gone: only a terminal state or `input-required` is final now"
_CATCH_AGENT_ERRORS = {"Exception", "A2AClientError", "A2AClientJSONRPCError"}
_IMPLIED_STATES = {"requires_input": "input-required", "requires_auth": "auth-required"}


def _drop_final(file: File, arguments: Arguments, state: cst.BaseExpression | str | None) -> None:
    final, call = arguments.drop("final"), arguments.call
    states = [state] if isinstance(state, str) else _states_in(file, state)
    ending = [name for name in states if vocabulary.STATES[name] in vocabulary.FINAL_STATES]
    going_on = [name for name in states if name not in ending]
    if is_name(final, "True") and going_on:
        file.differs(call, f"a stream ends when the executor returns, not at `{going_on[0]}`")
    elif not final or is_name(final, "False"):
        # Leaving the flag out is common, and matters only to code that goes on to read it.
        is_read = file.job.derive(_reads_final)
        if "input-required" in states and (final or is_read):
            file.differs(call, "`input-required` is now always final, and ends the stream")
        elif final and is_read and (ending or not states):
            file.differs(call, _STATE_DECIDES)
    elif not (is_name(final, "True") and ending):
        file.differs(call, _STATE_DECIDES)


def _reads_final(job: Job) -> bool:
    facts = job.facts
    accesses = (field_access(facts, node) for node in facts.everywhere(cst.Attribute))
    return (
        any(access and access.is_of(_EVENT, "final") for access in accesses)
        or any(text_of(text) == "final" for text in facts.everywhere(cst.SimpleString))
        or any(is_name(p.key, "final") for p in facts.everywhere(cst.MatchKeywordElement))
    )


def _states_in(file: File, node: cst.BaseExpression | None) -> list[str]:
    """The states that a status or a state can be; none unless all of them are known."""
    match node:
        case None:
            return []
        case cst.Call() if file.facts.symbol(node.func) == "TaskStatus":
            return _states_in(file, argument(node, None, "state"))
        case cst.IfExp():
            branches = [_states_in(file, branch) for branch in (node.body, node.orelse)]
            return [*branches[0], *branches[1]] if all(branches) else []
        case cst.Name():
            return _states_in(file, _sole_value(file, node))
    state = constant_value(file, node) or text_of(node) or ""
    return [state] if state in vocabulary.STATES else []


def _sole_value(file: File, variable: cst.Name) -> cst.BaseExpression | None:
    """What a local variable was given, if it is given nothing else and its state is never set."""
    index = file.index
    scope = index.scope(variable)
    stores = [
        node
        for node in (*index.find(scope, cst.Name), *index.find(scope, cst.Attribute))
        if path_of(node) in (variable.value, f"{variable.value}.state")
        and (is_written(file.facts, node) or index.field(node) == "name")
    ]
    if len(stores) != 1 or not isinstance(stores[0], cst.Name):
        return None
    assignment = index.parent(index.parent(stores[0]))
    is_earlier = isinstance(assignment, cst.Assign) and index.end(assignment) < index.order(
        variable
    )
    return cst.ensure_type(assignment, cst.Assign).value if is_earlier else None


@RULE.on(cst.Call)
def status_update(node: cst.Call, file: File) -> str | None:
    if file.facts.symbol(node.func) == _EVENT:
        arguments = call_arguments(file, node)
        _drop_final(file, arguments, arguments["status"])
        return construct(file, _EVENT, arguments)
    method = file.facts.sdk_method(node)
    if not method or method.owner != "TaskUpdater":
        return None
    if method.name not in {"update_status", *_IMPLIED_STATES}:
        return None
    arguments = call_arguments(file, node)
    _drop_final(file, arguments, _IMPLIED_STATES.get(method.name) or arguments["state"])
    arguments.fit(list(NEW["TaskUpdater"].methods[method.name].parameters))
    return arguments.render()


@RULE.on(cst.Attribute)
def final(node: cst.Attribute, file: File) -> str | None:
    access = field_access(file.facts, node)
    if not access or not access.is_of(_EVENT, "final") or is_written(file.facts, node):
        return None
    return f"{file.operand(node.value)}.status.state in {final_states(file, node)}"


@RULE.on(cst.Assign)
def set_final(node: cst.Assign, file: File) -> str | None:
    assigned = assigned_field(file, node)
    if assigned and assigned[1].name == "final":
        file.differs(node, _STATE_DECIDES)
    return "" if assigned and assigned[1].name in ("final", "kind") else None


@RULE.on(cst.IndentedBlock)
def task_first(node: cst.IndentedBlock, file: File) -> cst.IndentedBlock | None:
    facts, function = file.facts, file.index.parent(node)
    if not isinstance(function, cst.FunctionDef) or not _lacks_a_first_task(file, function):
        return None
    makes_updater = [
        any(facts.symbol(call.func) == "TaskUpdater" for call in find(line, cst.Call))
        for line in node.body
    ]
    if not any(makes_updater):
        file.manual(node, "under DefaultRequestHandler, enqueue a Task before the first update")
        return None
    _, context, queue = (parameter.name.value for parameter in parameters_of(function))
    task = f"{file.sdk('new_task_from_user_message')}({context}.message)"
    body = [file.rewrite(line) for line in node.body]
    first = f"if not {context}.current_task:\n{file.indent}await {queue}.enqueue_event({task})"
    body.insert(makes_updater.index(True), [file.statement(first)])
    return comments.rebuild(node, {"body": [line for lines in body for line in lines]})


def _lacks_a_first_task(file: File, function: cst.FunctionDef) -> bool:
    """Whether this is an `execute` that sends updates only, with no handler of ours to allow it."""
    facts = file.facts
    cls = facts.scopes[function].owner if function.name.value == "execute" else None
    if not cls or "AgentExecutor" not in facts.sdk_bases(cls) or len(parameters_of(function)) != 3:
        return False
    made = {
        facts.symbol(call.func)
        for call in find(cls.node, cst.Call)
        if not is_name(getattr(facts.index.scope(call), "name", None), "cancel")
    }
    updates = not made.isdisjoint({"TaskUpdater", _EVENT, "TaskArtifactUpdateEvent"})
    return (
        updates
        and not file.job.derive(survey_servers).handlers
        and not _sends_a_task(file, cls.node)
    )


@RULE.on(cst.FunctionDef)
def relay(node: cst.FunctionDef, file: File) -> cst.FunctionDef | None:
    """An error that another agent answers with would now reach this agent's caller as it is."""
    facts = file.facts
    cls = facts.scopes[node].owner if node.name.value == "execute" else None
    if not cls or "AgentExecutor" not in facts.sdk_bases(cls):
        return None
    if not any(_may_raise_agent_error(file, call) for call in file.index.find(cls.node, cst.Call)):
        return None
    rewritten = file.with_children_rewritten(node)
    decorator = cst.Decorator(cst.parse_expression(file.support("calls_other_agents")))
    return rewritten.with_changes(decorators=[*rewritten.decorators, decorator])


def _may_raise_agent_error(file: File, call: cst.Call) -> bool:
    method = file.facts.sdk_method(call)
    if not method or method.owner not in changes.CLIENTS or method.name == "close":
        return False
    return _CATCH_AGENT_ERRORS.isdisjoint(handlers_around(file.facts, call))


@RULE.on(cst.Expr)
def activated_extension(node: cst.Expr, file: File) -> str | None:
    method = file.facts.sdk_method(node.value) if isinstance(node.value, cst.Call) else None
    if not method or method.name != "add_activated_extension":
        return None
    file.differs(node, "1.x does not tell the caller which extensions were activated")
    return ""


def _sends_a_task(file: File, cls: cst.CSTNode) -> bool:
    sends = (
        call for call in find(cls, cst.Call) if method_name(call) == "enqueue_event" and call.args
    )
    return any(
        is_vague(file.facts.type_of(c.args[0].value))
        or "Task" in file.facts.classes(c.args[0].value)
        for c in sends
    )
