from collections.abc import Callable

import libcst as cst

from a2a_codemods.analysis.syntax import argument, is_name, keyed_values, receiver
from a2a_codemods.analysis.uses import handlers_around, is_written
from a2a_codemods.analysis.values import Instance, pick
from a2a_codemods.idioms.calls import call_arguments
from a2a_codemods.idioms.enums import enum_member
from a2a_codemods.idioms.motion import is_repeatable
from a2a_codemods.rewrite.file import File
from a2a_codemods.rewrite.job import Job
from a2a_codemods.rewrite.rule import Rule
from a2a_codemods.sdk.facts import NEW, OLD
from a2a_translator import vocabulary

RULE = Rule(
    id="helpers",
    reason="""
        The convenience functions moved to `a2a.helpers`, and some are gone. `media_type` was put
        among their positional parameters, where a context id or a description would land in it,
        so the `signatures` rule names such arguments. A project that registers its own webhooks
        gets a push sender that goes on posting whole 0.3 tasks.
    """,
    before="""
        from a2a.client import create_text_message_object

        message = create_text_message_object(content="hello")
    """,
    after="""
        from a2a.helpers import new_text_message
        from a2a.types import Role

        message = new_text_message("hello", role=Role.ROLE_USER)
    """,
)


def _text_message(file: File, given: dict[str, str]) -> str:
    role = given.get("role") or f"{file.sdk('Role')}.ROLE_USER"
    return file.call(file.sdk("new_text_message"), given.get("content", file.text("")), role=role)


def _completed_task(file: File, given: dict[str, str]) -> str:
    return file.call(
        file.sdk("Task"),
        id=given.get("task_id"),
        context_id=given.get("context_id"),
        status=f"{file.sdk('TaskStatus')}(state={enum_member(file, 'TaskState', 'completed')})",
        artifacts=given.get("artifacts"),
        history=given.get("history"),
    )


def _file_parts(file: File, given: dict[str, str]) -> str:
    is_file = f"part.WhichOneof({file.text('content')}) in ({file.text('raw')}, {file.text('url')})"
    return f"[part for part in {given['parts']} if {is_file}]"


def _text_artifact(file: File, given: dict[str, str]) -> str:
    parts = f"[{file.sdk('Part')}(text={given['text']})]"
    return file.call(file.sdk("Artifact"), artifact_id=given["artifact_id"], parts=parts)


def _modalities(file: File, given: dict[str, str]) -> str:
    return file.call(file.support("are_modalities_compatible"), **given)


def _task_for_request(file: File, given: dict[str, str]) -> str:
    return f"{file.sdk('new_task_from_user_message')}({given['message_send_params']}.message)"


_GONE: dict[str, Callable[[File, dict[str, str]], str]] = {
    "create_text_message_object": _text_message,
    "completed_task": _completed_task,
    "get_file_parts": _file_parts,
    "build_text_artifact": _text_artifact,
    "are_modalities_compatible": _modalities,
    "create_task_obj": _task_for_request,
}


@RULE.on(cst.Call)
def removed_function(node: cst.Call, file: File) -> str | None:
    name = file.facts.symbol(node.func)
    if name not in _GONE or (arguments := call_arguments(file, node)).has_spread:
        return None
    required = {key for key, p in OLD[name].signature.parameters.items() if p.required}
    if not required <= set(arguments.names):
        return None
    if name == "completed_task" and "ValueError" in handlers_around(file.facts, node):
        file.differs(node, "a task with no artifacts is no longer refused")
    given = {key: file.code(value) for key in arguments.names if (value := arguments[key])}
    return _GONE[name](file, given)


@RULE.on(cst.Name, cst.Attribute)
def removed_constant(node: cst.BaseExpression, file: File) -> str | None:
    name = file.facts.symbol(node)
    value = OLD[name].value
    if value is None or name in NEW or is_written(file.facts, node):
        return None
    if value != vocabulary.OLD_CARD_PATH:
        file.differs(node, "1.x agents have no such path; call `get_extended_agent_card`")
    return file.text(value)


@RULE.on(cst.Call)
def push_sender(node: cst.Call, file: File) -> str | None:
    if file.facts.symbol(node.func) != "BasePushNotificationSender":
        return None
    if not (file.job.serve_0_3 and file.job.derive(_sets_webhooks)):
        file.differs(node, "webhooks now receive each 1.0 event, not the whole 0.3 task")
        return None
    file.differs(
        node,
        "every webhook, a 1.0 caller's too, gets the 0.3 task after each event, "
        "with only the history that this process has sent",
    )
    return call_arguments(file, node).render(file.support("WholeTaskSender"))


@RULE.on(cst.Call)
def notification(node: cst.Call, file: File) -> str | None:
    """A sender takes the task's id and an event. The whole task is one such event."""
    method, task = file.facts.sdk_method(node), argument(node, 0, "task")
    if not method or method.name != "send_notification" or not task or len(node.args) > 1:
        return None
    if is_repeatable(task):
        return file.call(file.code(node.func), f"{file.operand(task)}.id", file.code(task))
    return file.call(file.support("notify"), file.code(receiver(node)), file.code(task))


@RULE.on(cst.Call)
def dequeue(node: cst.Call, file: File) -> str | None:
    method, no_wait = file.facts.sdk_method(node), argument(node, 0, "no_wait")
    if not method or method.name != "dequeue_event" or not is_name(no_wait, "True", "False"):
        return None
    if is_name(no_wait, "False"):
        return f"{file.code(node.func)}()"
    return file.call(file.support("dequeue_now"), file.code(receiver(node)))


@RULE.on(cst.Attribute)
def stored_tasks(node: cst.Attribute, file: File) -> None:
    facts = file.facts
    if node.attr.value != "tasks":
        return
    own = [instance.scope for instance in pick(facts.type_of(node.value), Instance)]
    inherited = {base for cls in own if "tasks" not in cls.names for base in facts.sdk_bases(cls)}
    if "InMemoryTaskStore" in facts.classes(node.value) | inherited:
        file.manual(node, "the store's dict is private now; call `list` or `get`")


def _sets_webhooks(job: Job) -> bool:
    """Whether the project registers webhooks itself, which were then written for 0.3 tasks."""
    facts = job.facts
    made = (facts.symbol(call.func) for call in facts.everywhere(cst.Call))
    keys = (key for display in facts.everywhere(cst.Dict) for key in keyed_values(display))
    return "PushNotificationConfig" in made or "pushNotificationConfig" in keys
