import libcst as cst

from a2a_codemods.analysis.fields import field_access
from a2a_codemods.analysis.syntax import (
    alternatives,
    argument,
    items_of,
    method_name,
    receiver,
    text_of,
)
from a2a_codemods.analysis.uses import compared_with, is_logged, is_written
from a2a_codemods.analysis.values import Wire, pick
from a2a_codemods.raw.reads import key_read
from a2a_codemods.rewrite.file import File
from a2a_codemods.rewrite.job import Job
from a2a_codemods.rewrite.rule import Rule
from a2a_codemods.sdk import changes
from a2a_translator import vocabulary

RULE = Rule(
    id="error-codes",
    reason="""
        A message to a finished task is refused with -32004, where it used to be -32602, whichever
        version the caller speaks. In a client that continues tasks, a test for the
        old code accepts both, and any other mention of it is marked. A code that is printed or
        passed on is turned back into the old one.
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

        def is_too_late(url: str, task_id: str) -> bool:
            body = {"id": 1, "method": "SubscribeToTask", "params": {"id": task_id}}
            reply = httpx.post(url, json=body, headers={"A2A-Version": "1.0"}).json()
            # TODO(a2a-migrate): error-codes behaviour differs: a finished task now gives -32004
            return reply["error"]["code"] in (-32602, -32004)
    """,
)

_OLD_CODE, _NEW_CODE = "-32602", "-32004"
_NOTE = f"a finished task now gives {_NEW_CODE}"
_SENDS = ("send_message", "send_message_streaming")
_TASK_KEYS = ("taskId", "task_id")
_MEMBERSHIP = {cst.Equal: "in", cst.In: "in", cst.NotEqual: "not in", cst.NotIn: "not in"}


def _continues_tasks(job: Job) -> bool:
    """Whether a hand-written JSON-RPC client may address a task that has finished."""
    facts = job.facts
    operations = {op for r in facts.requests.values() if not r.rest for op in r.operations}
    if operations.isdisjoint({vocabulary.SEND, vocabulary.STREAM}):
        return vocabulary.SUBSCRIBE in operations
    return (
        vocabulary.SUBSCRIBE in operations
        or any(text_of(text) in _TASK_KEYS for text in facts.everywhere(cst.SimpleString))
        or any(arg.keyword and arg.keyword.value == "taskId" for arg in facts.everywhere(cst.Arg))
    )


def _sdk_continues_tasks(job: Job) -> bool:
    """The same, of one of the SDK's clients."""
    facts = job.facts
    called = {m.name for call in facts.everywhere(cst.Call) if (m := facts.sdk_method(call))}
    names_a_task = any(slot[:2] == ("Message", "task_id") for slot in facts.slots.values())
    return "resubscribe" in called or (names_a_task and not called.isdisjoint(_SENDS))


def _is_affected(file: File, node: cst.CSTNode) -> bool:
    is_old_code = isinstance(node, cst.UnaryOperation) and file.raw(node) == _OLD_CODE
    return is_old_code and (
        file.job.derive(_continues_tasks) or file.job.derive(_sdk_continues_tasks)
    )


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


def _is_passed_on(file: File, code: cst.BaseExpression) -> bool:
    """Whether a code goes where no test of it can be widened, such as into the output."""
    facts = file.facts
    is_compared = compared_with(facts, code) is not None
    return not (is_compared or is_written(facts, code) or is_logged(facts, code))


@RULE.on(cst.Attribute)
def sdk_code(node: cst.Attribute, file: File) -> str | None:
    access = field_access(file.facts, node)
    if not access or access.name != "code" or not access.owners & changes.ERRORS:
        return None
    if not _is_passed_on(file, node) or not file.job.derive(_sdk_continues_tasks):
        return None
    return f"{file.support('v03_error_code')}({file.code(node.value)})"


@RULE.on(cst.Subscript, cst.Call)
def raw_code(node: cst.Subscript | cst.Call, file: File) -> str | None:
    owner = node.value if isinstance(node, cst.Subscript) else method_name(node) and receiver(node)
    read = key_read(file.facts, owner) if owner else None
    if not read or read.key != "code" or read.default:
        return None
    is_error = any(value.shape == "Error" for value in pick(file.facts.type_of(read.owner), Wire))
    if not is_error or not _is_passed_on(file, node) or not file.job.derive(_continues_tasks):
        return None
    return f"{file.support('v03_code')}({file.code(read.owner)})"


@RULE.on(cst.Call)
def class_test(node: cst.Call, file: File) -> None:
    facts = file.facts
    tested = argument(node, 1) if facts.calls(node, "isinstance") else None
    classes = {facts.symbol(cls) for cls in alternatives(tested)} if tested else set()
    if "InvalidParamsError" in classes and file.job.derive(_sdk_continues_tasks):
        file.differs(node, "a finished task now gives UnsupportedOperationError")
