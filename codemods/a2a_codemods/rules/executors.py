import libcst as cst
from a2a_translator import vocabulary

from a2a_codemods.analysis.fields import field_access
from a2a_codemods.analysis.syntax import find, is_name, method_name, parameters_of
from a2a_codemods.analysis.uses import is_written
from a2a_codemods.analysis.values import is_vague
from a2a_codemods.idioms.calls import call_arguments, construct, survey_servers
from a2a_codemods.idioms.enums import constant_value
from a2a_codemods.idioms.fields import assigned_field
from a2a_codemods.rewrite import comments
from a2a_codemods.rewrite.arguments import Arguments
from a2a_codemods.rewrite.file import File
from a2a_codemods.rewrite.job import Job
from a2a_codemods.rewrite.rule import Rule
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
_IMPLIED_STATES = {"requires_input": "input-required", "requires_auth": "auth-required"}


def _drop_final(file: File, arguments: Arguments, state: str | None) -> None:
    final = arguments.drop("final")
    if not state:
        return
    ends = vocabulary.STATES[state] in vocabulary.FINAL_STATES
    if is_name(final, "True") and not ends:
        file.differs(arguments.call, f"a stream ends when the executor returns, not at `{state}`")
    # Leaving the flag out is common, and matters only to code that goes on to read it.
    elif state == "input-required" and (
        is_name(final, "False") or (not final and file.job.derive(_reads_final))
    ):
        file.differs(arguments.call, "`input-required` is now always final, and ends the stream")


def _reads_final(job: Job) -> bool:
    accesses = (field_access(job.facts, node) for node in job.facts.everywhere(cst.Attribute))
    return any(access and access.is_of(_EVENT, "final") for access in accesses)


def _state_in(file: File, node: cst.CSTNode | None) -> str | None:
    """The one state that an expression names, if it names just one."""
    attributes = find(node, cst.Attribute) if node else ()
    states = [
        state for found in attributes if (state := constant_value(file, found)) in vocabulary.STATES
    ]
    return states[0] if len(states) == 1 else None


@RULE.on(cst.Call)
def status_update(node: cst.Call, file: File) -> str | None:
    if file.facts.symbol(node.func) == _EVENT:
        arguments = call_arguments(file, node)
        _drop_final(file, arguments, _state_in(file, arguments["status"]))
        return construct(file, _EVENT, arguments)
    method = file.facts.sdk_method(node)
    if not method or method.owner != "TaskUpdater":
        return None
    if method.name not in {"update_status", *_IMPLIED_STATES}:
        return None
    arguments = call_arguments(file, node)
    _drop_final(
        file, arguments, _IMPLIED_STATES.get(method.name) or _state_in(file, arguments["state"])
    )
    arguments.fit(list(NEW["TaskUpdater"].methods[method.name].parameters))
    return arguments.render()


@RULE.on(cst.Attribute)
def final(node: cst.Attribute, file: File) -> str | None:
    access = field_access(file.facts, node)
    if not access or not access.is_of(_EVENT, "final") or is_written(file.facts, node):
        return None
    return f"{file.operand(node.value)}.status.state in {file.support('FINAL_STATES')}"


@RULE.on(cst.Assign)
def set_final(node: cst.Assign, file: File) -> str | None:
    assigned = assigned_field(file, node)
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
    made = {facts.symbol(call.func) for call in find(cls.node, cst.Call)}
    updates = not made.isdisjoint({"TaskUpdater", _EVENT, "TaskArtifactUpdateEvent"})
    return (
        updates
        and not file.job.derive(survey_servers).handlers
        and not _sends_a_task(file, cls.node)
    )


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
