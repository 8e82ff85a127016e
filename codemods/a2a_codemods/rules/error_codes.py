import re

import libcst as cst

from a2a_codemods.analysis.facts import Facts
from a2a_codemods.analysis.failures import (
    guarded_block,
    handler_binding,
    is_self_contained,
    names_no_task,
)
from a2a_codemods.analysis.fields import field_access
from a2a_codemods.analysis.syntax import (
    alternatives,
    argument,
    base_of,
    is_name,
    items_of,
    method_name,
    receiver,
    text_of,
)
from a2a_codemods.analysis.uses import compared_with, is_logged, is_written
from a2a_codemods.analysis.values import Wire, pick
from a2a_codemods.raw.reads import KeyRead, key_read
from a2a_codemods.rewrite.file import File
from a2a_codemods.rewrite.job import Job
from a2a_codemods.rewrite.rule import Rule
from a2a_codemods.sdk import changes
from a2a_codemods.sdk.facts import OLD
from a2a_translator import vocabulary

RULE = Rule(
    id="error-codes",
    reason="""
        A message to a finished task is refused with -32004, where it used to be -32602, whichever
        version the caller speaks. In a client that continues tasks, the code and the wording are
        turned back into the old ones as they are read. If no such read is found, a test for the
        old code accepts both, and is marked.
    """,
    before="""
        import httpx

        def is_too_late(url: str, task_id: str) -> bool:
            body = {"id": 1, "method": "tasks/resubscribe", "params": {"id": task_id}}
            reply = httpx.post(url, json=body).json()
            return reply["error"]["code"] == -32602
    """,
    after="""
        import httpx

        from _a2a_support import v03_code

        def is_too_late(url: str, task_id: str) -> bool:
            body = {"id": 1, "method": "SubscribeToTask", "params": {"id": task_id}}
            reply = httpx.post(url, json=body, headers={"A2A-Version": "1.0"}).json()
            return v03_code(reply["error"]) == -32602
    """,
)

_OLD_CODE, _NEW_CODE = "-32602", "-32004"
_EXCHANGED = {_OLD_CODE, _NEW_CODE, "-32603", "-32003"}
_CODE = re.compile(r"-\d+")
_NOTE = f"a finished task now gives {_NEW_CODE}"
_SENDS = ("send_message", "send_message_streaming", "on_message_send", "on_message_send_stream")
_SEND_REQUESTS = {"SendMessageRequest", "SendStreamingMessageRequest"}
_REJOINS = ("resubscribe", "on_resubscribe_to_task")
_RECEIVED = frozenset({"A2AClientJSONRPCError", changes.FAILURE})
_CONFUSED = {"InvalidParamsError", "UnsupportedOperationError"}
_TASK_KEYS = ("taskId", "task_id")
_MEMBERSHIP = {cst.Equal: "in", cst.In: "in", cst.NotEqual: "not in", cst.NotIn: "not in"}


def _continues_tasks(job: Job) -> bool:
    """Whether a hand-written JSON-RPC client may address a task that has finished."""
    facts = job.facts
    operations = {op for r in facts.requests.values() if not r.rest for op in r.operations}
    dumps = (c for c in facts.everywhere(cst.Call) if method_name(c) in changes.DUMP_METHODS)
    if any(facts.classes(receiver(dump)) & _SEND_REQUESTS for dump in dumps) and any(
        slot[:2] == ("Message", "task_id") for slot in facts.slots.values()
    ):
        return True
    if operations.isdisjoint({vocabulary.SEND, vocabulary.STREAM}):
        return vocabulary.SUBSCRIBE in operations
    return (
        vocabulary.SUBSCRIBE in operations
        or any(text_of(text) in _TASK_KEYS for text in facts.everywhere(cst.SimpleString))
        or any(arg.keyword and arg.keyword.value == "taskId" for arg in facts.everywhere(cst.Arg))
    )


def _sdk_continues_tasks(job: Job) -> bool:
    """The same, of the SDK's clients and request handlers."""
    facts = job.facts
    called = {m.name for call in facts.everywhere(cst.Call) if (m := facts.sdk_method(call))}
    if called.isdisjoint(_SENDS) or not called.isdisjoint(_REJOINS):
        return not called.isdisjoint(_REJOINS)
    accesses = (
        field_access(facts, node)
        for node in facts.everywhere(cst.Attribute)
        if node.attr.value in _TASK_KEYS and is_written(facts, node)
    )
    return (
        any(slot[:2] == ("Message", "task_id") for slot in facts.slots.values())
        or any(access and access.is_of("Message", "task_id") for access in accesses)
        or any(text_of(text) in _TASK_KEYS for text in facts.everywhere(cst.SimpleString))
    )


def code_may_differ(file: File, read: cst.Attribute) -> bool:
    """Whether this read of an SDK error's code can tell the 1.x code from the old one."""
    other = compared_with(file.facts, read)
    codes = {file.raw(each) for each in items_of(other) or [other]} if other else set()
    if codes and all(_CODE.fullmatch(code) for code in codes) and codes.isdisjoint(_EXCHANGED):
        return False
    return not _comes_only_from(file, read, {"get_task", "cancel_task"})


def wording_may_differ(file: File, read: cst.Attribute) -> bool:
    """Whether this read of an SDK error's message may be of one that names a task's state."""
    return not _comes_only_from(file, read, {"get_task"})


def _comes_only_from(file: File, read: cst.Attribute, harmless: set[str]) -> bool:
    """Whether an error is surely from one of these calls, or from a message that starts a task."""
    facts = file.facts
    handler = handler_binding(facts, base_of(read))
    if not handler or not is_self_contained(facts, block := guarded_block(facts, handler)):
        return False
    for call in file.index.find(block, cst.Call):
        if (method := facts.sdk_method(call)) and method.name not in harmless:
            request = argument(call, 0, "request") if method.name in _SENDS else None
            if not request or not names_no_task(facts, request):
                return False
            if file.job.derive(_sdk_continues_tasks):
                return False
    return True


def _code_read(facts: Facts, node: cst.BaseExpression) -> KeyRead | None:
    """This expression, if it reads the code of an error in an agent's JSON."""
    owner = node.value if isinstance(node, cst.Subscript) else None
    owner = receiver(node) if isinstance(node, cst.Call) and method_name(node) else owner
    read = key_read(facts, owner) if owner else None
    if not read or read.key != "code" or is_written(facts, node):
        return None
    is_error = any(value.shape == "Error" for value in pick(facts.type_of(read.owner), Wire))
    return read if is_error else None


def _restores_codes(job: Job) -> bool:
    """Whether each `code` that the project's hand-written clients read is given its old value."""
    facts = job.facts
    keys = (text for text in facts.everywhere(cst.SimpleString) if text_of(text) == "code")
    holders = (facts.index.climb(key, cst.Index, cst.SubscriptElement, cst.Arg) for key in keys)
    uses = [facts.index.parent(holder) for holder in holders]
    reads = [use for use in uses if not isinstance(use, cst.DictElement)]
    if not reads:
        return any(is_name(call.func, "v03_code") for call in facts.everywhere(cst.Call))
    return all(isinstance(read, cst.BaseExpression) and _code_read(facts, read) for read in reads)


def _is_affected(file: File, node: cst.CSTNode) -> bool:
    is_old_code = isinstance(node, cst.UnaryOperation) and file.raw(node) == _OLD_CODE
    if not is_old_code or not file.job.derive(_continues_tasks):
        return False
    other = compared_with(file.facts, file.index.climb(node, cst.Element, cst.Tuple, cst.List))
    return not (other and _code_read(file.facts, other)) and not file.job.derive(_restores_codes)


@RULE.on(cst.Comparison, anywhere=True)
def code_test(node: cst.Comparison, file: File) -> str | None:
    target = node.comparisons[0]
    operator = _MEMBERSHIP.get(type(target.operator))
    codes = items_of(target.comparator) or [target.comparator]
    if not operator or len(node.comparisons) > 1 or not any(_is_affected(file, c) for c in codes):
        return None
    # Code that has a branch of its own for the new code must still reach it.
    if _NEW_CODE in file.raw(file.index.scope(node)):
        return None
    listed = ", ".join([*map(file.code, codes), _NEW_CODE])
    return f"{file.operand(node.left)} {operator} ({listed})"


@RULE.on(cst.UnaryOperation, anywhere=True)
def old_code(node: cst.UnaryOperation, file: File) -> None:
    if _is_affected(file, node):
        file.differs(node, _NOTE)


@RULE.on(cst.Subscript, cst.Call)
def raw_code(node: cst.Subscript | cst.Call, file: File) -> str | None:
    read = _code_read(file.facts, node)
    if not read or is_logged(file.facts, node) or not file.job.derive(_continues_tasks):
        return None
    code = f"{file.support('v03_code')}({file.code(read.owner)})"
    return f"{code} or {file.operand(read.default)}" if read.default else code


@RULE.on(cst.Call)
def received_class(node: cst.Call, file: File) -> None:
    """0.3 parsed every error that it received as a plain JSONRPCError."""
    facts = file.facts
    tested = argument(node, 1) if facts.calls(node, "isinstance") else None
    access = field_access(facts, node.args[0].value) if tested else None
    if not tested or not access or not access.is_of(_RECEIVED, "error"):
        return
    classes = {facts.symbol(cls) for cls in alternatives(tested)}
    if classes & changes.ERRORS and "JSONRPCError" not in classes:
        file.differs(node, "this can now be true; a 0.3 client gave only plain JSONRPCErrors")


@RULE.on(cst.Call)
def class_test(node: cst.Call, file: File) -> str | None:
    facts = file.facts
    tested = argument(node, 1) if facts.calls(node, "isinstance") else None
    classes = {facts.symbol(cls) for cls in alternatives(tested)} if tested else set()
    if len(classes & _CONFUSED) != 1 or not file.job.derive(_sdk_continues_tasks):
        return None
    error = node.args[0].value
    held = facts.classes(error)
    if len(classes) > 1 or not held or not held <= changes.ERRORS:
        file.differs(node, "a finished task now gives UnsupportedOperationError")
        return None
    code = OLD[min(classes)].fields["code"].default
    return f"{file.support('error_code')}({file.code(error)}) == {code}"
