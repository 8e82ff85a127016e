import libcst as cst
from a2a_translator import vocabulary

from a2a_codemods.analysis.fields import field_access
from a2a_codemods.analysis.syntax import find, is_name, method_name, parameters_of
from a2a_codemods.analysis.uses import is_written
from a2a_codemods.analysis.values import is_vague
from a2a_codemods.rewrite.arguments import Arguments
from a2a_codemods.rewrite.file import File
from a2a_codemods.rewrite.rule import Rule
from a2a_codemods.rules.common import assigned_field, call_arguments, construct, survey_servers
from a2a_codemods.sdk.facts import NEW, OLD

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
    if not state or not is_name(final, "True", "False"):
        return
    ends = vocabulary.STATES[state] in vocabulary.FINAL_STATES
    if is_name(final, "True") and not ends:
        file.differs(
            arguments.call, f"a stream no longer ends at `{state}`, but when the executor returns"
        )


def _state_in(file: File, node: cst.CSTNode | None) -> str | None:
    members = (
        [a for a in find(node, cst.Attribute) if file.facts.symbol(a.value) == "TaskState"]
        if node
        else []
    )
    return (
        str(OLD["TaskState"].members.get(members[0].attr.value, "")) or None
        if len(members) == 1
        else None
    )


@RULE.on(cst.Call)
def status_update(node: cst.Call, file: File) -> str | None:
    if file.facts.symbol(node.func) == _EVENT:
        arguments = call_arguments(file, node)
        _drop_final(file, arguments, _state_in(file, arguments["status"]))
        return construct(file, _EVENT, arguments)
    method = file.facts.sdk_method(node)
    if (
        not method
        or method.owner != "TaskUpdater"
        or "final" not in (arguments := call_arguments(file, node))
    ):
        return None
    _drop_final(
        file, arguments, _IMPLIED_STATES.get(method.name) or _state_in(file, arguments["state"])
    )
    arguments.fit(list(NEW["TaskUpdater"].methods[method.name].parameters))
    return arguments.render(file.code(node.func))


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


@RULE.on(cst.FunctionDef)
def task_first(node: cst.FunctionDef, file: File) -> cst.FunctionDef | None:
    facts = file.facts
    cls = (
        facts.scopes[node].owner if node.name.value == "execute" and node in facts.scopes else None
    )
    parameters = [parameter.name.value for parameter in parameters_of(node)]
    if not cls or "AgentExecutor" not in facts.sdk_bases(cls) or len(parameters) != 3:
        return None
    if file.job.derive(survey_servers).handlers or _sends_a_task(file, cls.node):
        return None
    made = {facts.symbol(call.func) for call in find(cls.node, cst.Call)}
    if not made & {"TaskUpdater", _EVENT, "TaskArtifactUpdateEvent"}:
        return None
    body = file.rewritten(node.body)
    position = next(
        (
            i
            for i, line in enumerate(node.body.body)
            if any(facts.symbol(c.func) == "TaskUpdater" for c in find(line, cst.Call))
        ),
        None,
    )
    if (
        position is None
        or not isinstance(body, cst.IndentedBlock)
        or file.rewrite(node.body.body[position])[0] not in body.body
    ):
        file.manual(node, "under DefaultRequestHandler, enqueue a Task before the first update")
        return None
    _, context, queue = parameters
    task = f"{file.sdk('new_task_from_user_message')}({context}.message)"
    code = f"if not {context}.current_task:\n{file.indent}await {queue}.enqueue_event({task})"
    lines = list(body.body)
    lines.insert(
        lines.index(file.rewrite(node.body.body[position])[0]),
        cst.parse_statement(code, file.module.tree.config_for_parsing),
    )  # type: ignore[arg-type]
    return file.with_children_rewritten(node).with_changes(body=body.with_changes(body=lines))


def _sends_a_task(file: File, cls: cst.CSTNode) -> bool:
    sends = (
        call for call in find(cls, cst.Call) if method_name(call) == "enqueue_event" and call.args
    )
    return any(
        is_vague(file.facts.type_of(c.args[0].value))
        or "Task" in file.facts.classes(c.args[0].value)
        for c in sends
    )
