from collections.abc import Callable

import libcst as cst

from a2a_codemods.analysis.origins import sole_use_value
from a2a_codemods.analysis.syntax import argument, is_name, keyed_values, receiver, text_of
from a2a_codemods.analysis.uses import Use, handlers_around, is_written, use_of
from a2a_codemods.analysis.values import Instance, pick
from a2a_codemods.idioms.calls import call_arguments
from a2a_codemods.idioms.classes import names_it_directly
from a2a_codemods.idioms.enums import enum_member
from a2a_codemods.idioms.fallbacks import fallbacks
from a2a_codemods.idioms.motion import is_repeatable
from a2a_codemods.idioms.mutations import in_place_changes
from a2a_codemods.rewrite.arguments import Arguments
from a2a_codemods.rewrite.file import File
from a2a_codemods.rewrite.job import Job
from a2a_codemods.rewrite.names import Binding, Import
from a2a_codemods.rewrite.rule import Rule
from a2a_codemods.sdk import changes
from a2a_codemods.sdk.facts import NEW, OLD
from a2a_translator import vocabulary

RULE = Rule(
    id="helpers",
    reason="""
        The convenience functions moved to `a2a.helpers`, and some are gone. `media_type` was put
        among their positional parameters, where a context id or a description would land in it,
        so the `signatures` rule names such arguments. Where the successor might behave
        differently, or the function is passed on or has a fallback under `except`, a support
        function stands in for it. A project
        that registers its own webhooks gets a push sender that goes on posting whole 0.3 tasks.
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

_EVENTS_ARE_PUSHED = "webhooks now receive each 1.0 event, not the whole 0.3 task"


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


_INLINED: dict[str, Callable[[File, dict[str, str]], str]] = {
    "create_text_message_object": _text_message,
    "completed_task": _completed_task,
    "get_file_parts": _file_parts,
    "build_text_artifact": _text_artifact,
}
# The support functions that take the same arguments, and do the same, as these did in 0.3.
STAND_INS = {
    **{name: name for name in _INLINED},
    "append_artifact_to_task": "apply_artifact_update",
    "apply_history_length": "with_recent_history",
    "are_modalities_compatible": "are_modalities_compatible",
    "canonicalize_agent_card": "canonical_v03_card",
    "create_task_obj": "create_task_obj",
    "get_data_parts": "plain_data_parts",
    "maybe_await": "maybe_await",
    "new_agent_text_message": "new_agent_text_message",
    "new_data_artifact": "described_data_artifact",
    "new_task": "submitted_task",
    "new_text_artifact": "described_text_artifact",
}


@RULE.on(cst.Call)
def function_call(node: cst.Call, file: File) -> str | None:
    name = file.facts.symbol(node.func)
    if name not in STAND_INS:
        return None
    arguments = call_arguments(file, node)
    if not names_it_directly(file, node.func):
        return arguments.render()
    if local := _under_old_name(file, node.func, name):
        return arguments.render(local)
    if _needs_stand_in(file, name, arguments):
        return arguments.render(file.support(STAND_INS[name]))
    if name not in _INLINED:
        return None
    given = {key: file.code(value) for key in arguments.names if (value := arguments[key])}
    return _INLINED[name](file, given)


def _under_old_name(file: File, reference: cst.BaseExpression, name: str) -> str | None:
    """A function that has a fallback, or is exported, keeps its name and its arguments."""
    for binding in file.names.bindings:
        local = binding.imported.local
        if is_name(reference, local) and (
            any(fallbacks(file, binding)) or local in file.names.exported
        ):
            return stand_in_for(file, binding, name)
    return None


def stand_in_for(file: File, binding: Binding, name: str) -> str:
    """Puts a support function in the place of an imported helper."""
    stand_in = Import(file.names.support_module, STAND_INS[name], binding.imported.local)
    file.names.wanted[stand_in, binding.line] = None
    return stand_in.local


def _needs_stand_in(file: File, name: str, arguments: Arguments) -> bool:
    """Whether what 1.x offers might not do for this call."""
    required = {key for key, p in OLD[name].signature.parameters.items() if p.required}
    if arguments.has_spread or not required <= set(arguments.names):
        return True
    match name:
        case "completed_task":
            elements = getattr(sole_use_value(file.facts, arguments["artifacts"]), "elements", ())
            is_checked = "ValueError" in handlers_around(file.facts, arguments.call)
            return is_checked or not any(isinstance(each, cst.Element) for each in elements)
        case "new_task":
            # 1.x refuses a message in the agent's role, which any caller may send.
            return True
        case "apply_history_length":
            # 1.x gives back the task itself, and not a copy, if the history is short enough.
            is_changed = "Task" in file.job.derive(in_place_changes).classes
            return is_changed or any(arg.keyword for arg in arguments.call.args)
        case "append_artifact_to_task":
            return True
    return name not in _INLINED and not changes.successor(name)


@RULE.on(cst.Name, cst.Attribute, cst.Call)
def function_value(node: cst.BaseExpression, file: File) -> str | None:
    """A function that is stored or passed on is called where its arguments cannot be seen."""
    facts = file.facts
    name = facts.symbol(node)
    if name not in STAND_INS or is_written(facts, node):
        return None
    if isinstance(node, cst.Call) and facts.calls(node, "getattr"):
        is_own = not facts.external(node.args[0].value)
        return None if is_own else file.support(STAND_INS[name])
    if not names_it_directly(file, node):
        return None
    if local := _under_old_name(file, node, name):
        return local
    is_kept = changes.successor(name) and (
        file.index.field(node) == "func"
        or use_of(facts, node) not in (Use.PASSED_ON, Use.DEFAULTED)
        or _is_bound_past_the_change(file, node)
    )
    return None if is_kept else file.support(STAND_INS[name])


@RULE.on(cst.Call, anywhere=True)
def function_by_name(node: cst.Call, file: File) -> None:
    is_computed = file.facts.calls(node, "getattr") and not text_of(argument(node, 1))
    if is_computed and file.facts.external(argument(node, 0)).startswith("a2a.utils"):
        file.manual(node, "these functions have moved or changed; look them up in a dict")


def _is_bound_past_the_change(file: File, node: cst.BaseExpression) -> bool:
    """`partial(new_agent_text_message, context_id=...)` can be given only its text by position."""
    call = file.index.call_taking(node)
    is_bound = file.facts.calls(call, "functools.partial") and "context_id" in keyed_values(call)
    return is_bound and file.facts.symbol(node) == "new_agent_text_message"


@RULE.on(cst.Name, cst.Attribute)
def removed_constant(node: cst.BaseExpression, file: File) -> str | None:
    name = file.facts.symbol(node)
    value = OLD[name].value
    if value is None or name in NEW or is_written(file.facts, node):
        return None
    if value != vocabulary.OLD_CARD_PATH:
        file.differs(node, "1.0 has no such path; call `get_extended_agent_card`")
    return file.text(value)


@RULE.on(cst.Name, cst.Attribute)
def push_sender(node: cst.BaseExpression, file: File) -> str | None:
    """The class, where it is called or stored. A variable that holds it may hold another too."""
    facts, index = file.facts, file.index
    if facts.symbol(node) != "BasePushNotificationSender" or not names_it_directly(file, node):
        return None
    parent = index.parent(node)
    if index.field(parent) == "bases":
        if "_dispatch_notification" in facts.scopes[index.parent(parent)].names:
            file.manual(node, "`_dispatch_notification` now takes (event, push_info, task_id)")
        file.differs(node, _EVENTS_ARE_PUSHED)
        return None
    if index.in_annotation(node):
        form = index.enclosing(node, cst.Subscript)
        if form and is_name(form.value, "type", "Type"):
            file.differs(node, _EVENTS_ARE_PUSHED)
        return None
    is_made = index.field(node) == "func" or use_of(facts, node) is Use.PASSED_ON
    is_tested = facts.calls(index.enclosing(node, cst.Call), "isinstance", "issubclass", "type")
    if not is_made or is_tested or isinstance(parent, cst.ImportAlias):
        return None
    if not (file.job.serve_0_3 and file.job.derive(_sets_webhooks)):
        file.differs(node, _EVENTS_ARE_PUSHED)
        return None
    file.differs(
        node,
        "every webhook, a 1.0 caller's too, gets the 0.3 task after each event, "
        "with only the history that this process has sent",
    )
    return file.support("WholeTaskSender")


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
