import textwrap

import libcst as cst

from a2a_codemods.analysis.fields import field_access
from a2a_codemods.analysis.syntax import (
    find,
    is_name,
    method_name,
    parameters_of,
)
from a2a_codemods.analysis.uses import handlers_around, is_written
from a2a_codemods.analysis.values import is_vague
from a2a_codemods.idioms.calls import call_arguments, construct, survey_servers
from a2a_codemods.idioms.enums import enum_member
from a2a_codemods.idioms.fields import assigned_field
from a2a_codemods.idioms.finality import (
    EVENT,
    STATE_DECIDES,
    final_states,
    implied_state,
    note_lost_flag,
)
from a2a_codemods.rewrite import comments
from a2a_codemods.rewrite.file import File
from a2a_codemods.rewrite.rule import Rule
from a2a_codemods.sdk import changes
from a2a_codemods.sdk.facts import NEW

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
        from a2a.server.agent_execution import AgentExecutor
        from a2a.server.tasks import TaskUpdater
        from a2a.types import Task, TaskState, TaskStatus

        class Asker(AgentExecutor):
            async def execute(self, context, event_queue):
                if not context.current_task:
                    await event_queue.enqueue_event(Task(
                        id=context.task_id,
                        context_id=context.context_id,
                        status=TaskStatus(state=TaskState.TASK_STATE_SUBMITTED),
                        history=[context.message],
                    ))
                updater = TaskUpdater(event_queue, context.task_id, context.context_id)
                await updater.requires_input()
    """,
)

_CATCH_AGENT_ERRORS = {"Exception", "A2AClientError", "A2AClientJSONRPCError"}


@RULE.on(cst.Call)
def status_update(node: cst.Call, file: File) -> str | None:
    if file.facts.symbol(node.func) == EVENT:
        arguments = call_arguments(file, node)
        note_lost_flag(file, node, arguments.drop("final"), arguments["status"])
        return construct(file, EVENT, arguments)
    method = file.facts.sdk_method(node)
    if not method or method.owner != "TaskUpdater":
        return None
    implied = implied_state(file.facts, node)
    if method.name != "update_status" and not implied:
        return None
    arguments = call_arguments(file, node)
    state = implied or arguments["state"]
    note_lost_flag(file, node, arguments.drop("final"), state)
    arguments.fit(list(NEW["TaskUpdater"].methods[method.name].parameters))
    return arguments.render()


@RULE.on(cst.Attribute)
def final(node: cst.Attribute, file: File) -> str | None:
    access = field_access(file.facts, node)
    if not access or not access.is_of(EVENT, "final") or is_written(file.facts, node):
        return None
    return f"{file.operand(node.value)}.status.state in {final_states(file, node)}"


@RULE.on(cst.Assign)
def set_final(node: cst.Assign, file: File) -> str | None:
    assigned = assigned_field(file, node)
    if assigned and assigned[1].name == "final":
        file.differs(node, STATE_DECIDES)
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
    task = file.call(
        file.sdk("Task"),
        id=f"{context}.task_id",
        context_id=f"{context}.context_id",
        status=f"{file.sdk('TaskStatus')}(state={enum_member(file, 'TaskState', 'submitted')})",
        history=f"[{context}.message]",
    )
    send = textwrap.indent(f"await {queue}.enqueue_event({task})", file.indent)
    body = [file.rewrite(line) for line in node.body]
    first = f"if not {context}.current_task:\n{send}"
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
    updates = not made.isdisjoint({"TaskUpdater", EVENT, "TaskArtifactUpdateEvent"})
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
