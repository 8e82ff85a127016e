import libcst as cst

from a2a_codemods.analysis.certainty import is_certain, is_open_parameter
from a2a_codemods.analysis.envelopes import SENDS
from a2a_codemods.analysis.fields import field_access
from a2a_codemods.analysis.origins import assigned_value, sole_use_value
from a2a_codemods.analysis.syntax import (
    alternatives,
    argument,
    base_of,
    is_name,
    items_of,
    key_of,
    keyed_values,
    method_name,
)
from a2a_codemods.analysis.uses import compared_with, is_written
from a2a_codemods.analysis.values import BOOL, NONE, Sdk, SdkName, boxes, pick
from a2a_codemods.idioms.calls import call_arguments, call_id, construct
from a2a_codemods.idioms.classes import negated
from a2a_codemods.idioms.fields import assigned_field
from a2a_codemods.idioms.losses import makes_all_its_messages
from a2a_codemods.idioms.old_json import is_convertible
from a2a_codemods.rewrite.arguments import Arguments
from a2a_codemods.rewrite.file import File
from a2a_codemods.rewrite.job import Job
from a2a_codemods.rewrite.rule import Rule
from a2a_codemods.sdk import changes
from a2a_codemods.sdk.facts import OLD

RULE = Rule(
    id="requests",
    reason="""
        Requests have no JSON-RPC envelope: what was `params` is the request. Its `id` is the
        task's and no longer the call's, `blocking` became its opposite, and a push configuration
        is flat.
    """,
    before="""
        from a2a.types import GetTaskRequest, TaskQueryParams

        request = GetTaskRequest(id="call-1", params=TaskQueryParams(id="task-7"))
    """,
    after="""
        from a2a.types import GetTaskRequest

        request = GetTaskRequest(id="task-7")
    """,
)

_ONE_SCHEME = "1.x takes one authentication scheme; this is the first"
_SUBSCRIBERS = {"TaskResubscriptionRequest", "resubscribe", "on_resubscribe_to_task"}
_CONFIG_READERS = {
    "GetTaskPushNotificationConfigRequest",
    "get_task_callback",
    "on_get_task_push_notification_config",
}


@RULE.on(cst.BaseExpression)
def task_id_params(node: cst.BaseExpression, file: File) -> str | None:
    """`TaskIdParams` served three calls, each of which now has its own request."""
    if file.facts.classes(node) != {"TaskIdParams"}:
        return None
    taker = _taker(file, _sole_read(file, node) or node)
    if taker not in _SUBSCRIBERS | _CONFIG_READERS:
        return None
    if isinstance(node, cst.Name) and _sole_read(file, assigned_value(file.facts, node)):
        return None
    inline = (
        argument(node, None, "id")
        if isinstance(node, cst.Call) and file.facts.symbol(node.func)
        else None
    )
    task_id = file.code(inline) if inline else f"{file.rest(node, atomic=True)}.id"
    if taker in _SUBSCRIBERS:
        return file.call(file.sdk("SubscribeToTaskRequest"), id=task_id)
    _note_missing_config_id(file, node)
    return file.call(file.sdk("GetTaskPushNotificationConfigRequest"), task_id=task_id, id=task_id)


def _taker(file: File, node: cst.CSTNode) -> str | None:
    """The SDK class or method that is given this argument."""
    call = file.index.call_taking(node)
    if not call or (
        node not in file.facts.slots and not (method_name(call) or "").startswith("on_")
    ):
        return None
    return file.facts.symbol(call.func) or method_name(call)


def _sole_read(file: File, made: cst.BaseExpression) -> cst.Name | None:
    """The only use of the variable that a constructor's result is assigned to."""
    match made, file.index.parent(made):
        case cst.Call(func=cls), cst.Assign(targets=[cst.AssignTarget(target=cst.Name() as name)]):
            names = file.index.named(file.index.scope(made), name.value)
            reads = (n for n in names if file.index.call_taking(n) and file.facts.symbol(cls))
            return next((n for n in reads if sole_use_value(file.facts, n) is made), None)
    return None


def _note_missing_config_id(file: File, node: cst.CSTNode) -> None:
    file.differs(node, "1.x needs the configuration's id; this assumes the default, the task's own")


@RULE.on(cst.BaseExpression)
def history_length(node: cst.BaseExpression, file: File) -> str | None:
    slot = file.facts.slots.get(node)
    return _length(file, node) if slot and slot.name == "history_length" else None


def _length(file: File, node: cst.BaseExpression) -> str | None:
    """0 used to mean the whole history. It now means none of it."""
    if isinstance(node, cst.Integer):
        return None if node.evaluated_value else "None"
    if is_name(node, "None") or file.rest(node).endswith(" or None"):
        return None
    return f"{file.rest(node, atomic=True)} or None"


@RULE.on(cst.Call)
def constructor(node: cst.Call, file: File) -> str | None:
    model = file.facts.symbol(node.func)
    if not changes.is_message(model):
        return None
    arguments = call_arguments(file, node)
    if model in changes.ENVELOPES:
        return file.code(params) if (params := arguments["params"]) else None
    if (length := arguments["history_length"]) and file.code(length) == "None":
        arguments.drop("history_length")
    match model:
        case "MessageSendConfiguration":
            _invert_blocking(file, arguments)
        case "PushNotificationAuthenticationInfo" if schemes := arguments["schemes"]:
            listed = items_of(schemes) or []
            if len(listed) != 1:
                file.differs(node, _ONE_SCHEME)
            first = file.code(listed[0]) if listed else f"next(iter({file.code(schemes)}), None)"
            arguments.put("scheme", first, instead_of="schemes")
        case "PushNotificationConfig" if _may_list_schemes(file, arguments["authentication"]):
            file.differs(node, _ONE_SCHEME)
        case "TaskPushNotificationConfig" if config := arguments["push_notification_config"]:
            task_id = file.code(arguments["task_id"] or cst.Name("None"))
            if (
                isinstance(config, cst.Call)
                and file.facts.symbol(config.func)
                and not any(arg.star for arg in config.args)
            ):
                flat = call_arguments(file, config)
                if _may_list_schemes(file, flat["authentication"]):
                    file.differs(node, _ONE_SCHEME)
                flat.put("task_id", task_id)
                return construct(file, "PushNotificationConfig", flat)
            return file.call(file.support("copy_with"), file.code(config), task_id=task_id)
        case "GetTaskPushNotificationConfigParams":
            _default_config_id(file, arguments)
        case "TaskQueryParams":
            pass
        case _:
            return None
    return construct(file, model, arguments)


def _default_config_id(file: File, arguments: Arguments) -> None:
    given, task_id = arguments["push_notification_config_id"], arguments["id"] or cst.Name("None")
    code = file.code(task_id)
    if given and not is_name(given, "None"):
        is_stored = field_access(file.facts, assigned_value(file.facts, given))
        is_optional = file.facts.type_of(given) >= NONE or is_open_parameter(file.facts, given)
        if is_stored or not is_optional:
            return
        code = f"{file.operand(given)} or {file.operand(task_id)}"
    _note_missing_config_id(file, arguments.call)
    arguments.put("push_notification_config_id", code)


def _may_list_schemes(file: File, authentication: cst.BaseExpression | None) -> bool:
    """Whether this may be a dict with other than one scheme."""
    dicts = boxes(file.facts.type_of(authentication), "dict", "parsed")
    return any(len(items_of(keyed_values(box.origin).get("schemes")) or ()) != 1 for box in dicts)


@RULE.on(cst.Call)
def any_envelope(node: cst.Call, file: File) -> str | None:
    """A call of a variable that holds one request class or another."""
    params, callee = argument(node, None, "params"), file.facts.type_of(node.func)
    if not params or not callee:
        return None
    is_envelope = all(isinstance(v, SdkName) and v.name in changes.ENVELOPES for v in callee)
    if not is_envelope:
        return None
    models = {OLD[cls.name].fields["params"].type for cls in pick(callee, SdkName)}
    given = file.facts.type_of(params)
    if len(models) == 1 or (given and all(isinstance(value, Sdk) for value in given)):
        return file.code(params)
    if not all(map(is_convertible, models)):
        file.manual(node, "these requests have no `params` now; build each one by its name")
        return file.raw(node)
    # Only the class that is called can say which model a dict stands for.
    file.facts.slots[params] = file.facts.slots[params]._replace(type="Any")
    return file.call(file.support("load_request"), file.code(node.func), file.code(params))


@RULE.on(cst.Name, cst.Attribute)
def send_class(node: cst.BaseExpression, file: File) -> None:
    """One of the two classes for a send, in a test or a table where the other is not."""
    facts, index = file.facts, file.index
    if facts.symbol(node) not in SENDS or index.in_annotation(node):
        return
    whole = index.climb(node, cst.Element, cst.Tuple, cst.BinaryOperation)
    is_asked = facts.calls(index.call_taking(whole), "isinstance", "issubclass") or isinstance(
        index.parent(node), cst.MatchClass | cst.ComparisonTarget | cst.DictElement
    )
    beside = alternatives(whole) if isinstance(whole, cst.BaseExpression) else []
    if is_asked and not SENDS.issubset(map(facts.symbol, beside)) and file.job.derive(_streams):
        file.manual(node, "a streaming request is now a SendMessageRequest too; tell it by a flag")


def _streams(job: Job) -> bool:
    return any(SdkName("SendStreamingMessageRequest") in type_ for _, type_ in job.typed())


def _invert_blocking(file: File, arguments: Arguments) -> None:
    blocking = arguments["blocking"]
    if is_name(blocking, "True", "None"):
        arguments.drop("blocking")
    elif blocking:
        opposite = (
            f"{file.operand(blocking)} is False"
            if file.facts.type_of(blocking) >= NONE or is_open_parameter(file.facts, blocking)
            else negated(file.code(blocking))
        )
        arguments.put("return_immediately", opposite, instead_of="blocking")


def _may_be_unset(file: File, read: cst.Attribute) -> bool:
    """Whether the configuration that is read may say nothing of `blocking`."""
    facts = file.facts
    calls = facts.everywhere(cst.Call)
    made = (call for call in calls if facts.symbol(call.func) == "MessageSendConfiguration")
    if any(facts.type_of(argument(call, None, "blocking")) != BOOL for call in made):
        return True
    source = assigned_value(facts, base_of(read))
    is_made_here = isinstance(source, cst.Call) and facts.symbol(source.func)
    return not is_made_here and not file.job.derive(makes_all_its_messages)


@RULE.on(cst.Attribute)
def read(node: cst.Attribute, file: File) -> str | None:
    access = field_access(file.facts, node)
    if not access or is_written(file.facts, node):
        return None
    envelopes = frozenset(changes.ENVELOPES)
    if access.is_of(envelopes, "params") or access.is_of(
        "TaskPushNotificationConfig", "push_notification_config"
    ):
        return file.code(node.value)
    is_one_class = len(access.owners) == 1
    if access.is_of(envelopes, "method") and is_one_class and is_certain(file.facts, node.value):
        return file.text(str(access.old.default))
    if access.is_of(envelopes, "id"):
        if identifier := call_id(file, node.value):
            return identifier
        file.manual(node, "a request no longer has a JSON-RPC id; any `id` it has is the task's")
        return file.raw(node)
    if access.is_of("MessageSendConfiguration", "blocking"):
        if not is_name(compared_with(file.facts, node), "False") and _may_be_unset(file, node):
            file.differs(node, "an unset `blocking` now reads as True, so those callers wait")
        return f"not {file.operand(node.value)}.return_immediately"
    if access.is_of("PushNotificationAuthenticationInfo", "schemes"):
        return f"[{file.operand(node.value)}.scheme]"
    return None


@RULE.on(cst.Subscript)
def first_scheme(node: cst.Subscript, file: File) -> str | None:
    access = field_access(file.facts, node.value)
    if not access or not access.is_of("PushNotificationAuthenticationInfo", "schemes"):
        return None
    match node.value, key_of(node):
        case cst.Attribute(value=owner), cst.Integer(value="0"):
            return f"{file.operand(owner)}.scheme"
    return None


@RULE.on(cst.Assign)
def assign(node: cst.Assign, file: File) -> str | None:
    assigned = assigned_field(file, node)
    if assigned and assigned[1].is_of("MessageSendConfiguration", "blocking"):
        configuration = file.operand(assigned[0].value)
        return f"{configuration}.return_immediately = {negated(file.code(node.value))}"
    if assigned and assigned[1].name == "history_length":
        owner, name = file.operand(assigned[0].value), file.text("history_length")
        length = file.code(node.value)
        if length == "None":
            return f"{owner}.ClearField({name})"
        if not isinstance(node.value, cst.Integer):
            return file.call(file.support("set_field"), owner, name, length)
    return None
