"""Calls into the SDK: their arguments, and building a model's successor."""

from collections.abc import Mapping

import libcst as cst

from a2a_codemods.analysis.calls import signature_of
from a2a_codemods.analysis.facts import Slot
from a2a_codemods.analysis.origins import assigned_value, last_store
from a2a_codemods.analysis.servers import Servers, constructed, find_servers, makers
from a2a_codemods.analysis.syntax import argument, is_name, name_arguments
from a2a_codemods.analysis.values import Class, Sdk, SdkName, Unread, has, only, pick
from a2a_codemods.idioms.motion import is_available, is_repeatable
from a2a_codemods.rewrite.arguments import Arguments
from a2a_codemods.rewrite.file import File
from a2a_codemods.rewrite.job import Job
from a2a_codemods.rewrite.names import MADE_UP
from a2a_codemods.sdk import changes
from a2a_codemods.sdk.facts import NEW, OLD

TIGHT_EQUAL = cst.AssignEqual(cst.SimpleWhitespace(""), cst.SimpleWhitespace(""))


def call_arguments(file: File, call: cst.Call) -> Arguments:
    """The arguments of a call into the SDK, by the names of its 0.3 parameters."""
    symbol = constructed(file.facts, call)
    callee = SdkName(symbol) if symbol else file.facts.sdk_method(call)
    signature = signature_of(callee) if callee else None
    arguments = Arguments(file, call, list(signature.parameters) if signature else [])
    if OLD[symbol].kind == "model":
        for name in arguments.names:
            arguments.rename(name, OLD[symbol].field_named(name) or name)
    return arguments


def construct(file: File, model: str, arguments: Arguments, successor: str = "") -> str:
    """Build a model's 1.x successor from arguments that any special rule has already seen to."""
    successor = successor or changes.field_holder(model)
    if any(arg.star and arg.value not in file.settled for arg in arguments.call.args):
        file.manual(arguments.call, f"what is spread here must now be fields of 1.x's {successor}")
    for name in arguments.names:
        new_name = changes.new_field_name(model, name)
        if new_name in NEW[successor].fields:
            arguments.rename(name, new_name)
            continue
        field = OLD[model].fields.get(name)
        value = arguments.drop(name)
        if not field and has(file.facts.type_of(arguments.call.func), Class, Unread):
            file.manual(arguments.call, f"`{name}` is left out; put it back if the class is yours")
        # 0.3 ignored a keyword that it did not know, and a tag such as `kind` has a default.
        if field and field.default is None and not is_name(value, "None", "False"):
            file.differs(arguments.call, f"1.x has no {model}.{name}, so it is left out")
    return arguments.render(file.renamed(arguments.call.func, successor))


def as_constructor(
    file: File, node: cst.BaseExpression, model: str, values: Mapping[str, cst.BaseExpression]
) -> str:
    """Migrate `node` as if it were the 0.3 call `model(**values)`."""
    function = cst.Name(MADE_UP)
    call = cst.Call(function, [cst.Arg(v, cst.Name(k), TIGHT_EQUAL) for k, v in values.items()])
    file.stand_in(call, node)
    file.index.places[function] = file.index.places[node]._replace(parent=call, field="func")
    file.facts.types[function] = only(SdkName(model))
    for name, arg in name_arguments(call, []):
        if field := OLD[model].field_named(name or ""):
            file.facts.slots[arg.value] = Slot(model, field, OLD[model].fields[field].type)
    return file.code(call)


def survey_servers(job: Job) -> Servers:
    return find_servers(job.facts)


def call_id(file: File, envelope: cst.BaseExpression) -> str | None:
    """The JSON-RPC id of a request or a response, if it can be said again here."""
    request, classes = _request_answered(file, envelope), file.facts.classes(envelope)
    value = _given_id(file, request or envelope, envelope)
    if not request or classes <= changes.SUCCESSES:
        return file.code(value) if value else None
    # A2AClient left the id out of an error reply.
    if classes == {changes.FAILURE}:
        return "None"
    if not value or not is_repeatable(envelope):
        return None
    return (
        f"None if isinstance({file.code(envelope)}, {file.sdk('A2AError')}) else {file.code(value)}"
    )


def _given_id(
    file: File, source: cst.BaseExpression, envelope: cst.BaseExpression
) -> cst.BaseExpression | None:
    made = makers(file.facts, source)
    if len(made) != len(pick(file.facts.type_of(source), Sdk)) or len(made) != 1:
        return None
    value = argument(made[0], None, "id")
    if not value or made[0] is envelope:
        return value
    # An id that is computed, as a random one is, would come out differently a second time.
    is_constant = is_repeatable(value) or isinstance(value, cst.Integer)
    return value if is_constant and is_available(file, value, envelope) else None


def _request_answered(file: File, response: cst.BaseExpression) -> cst.BaseExpression | None:
    """The request in the client's call that a response came from."""
    match response:
        case cst.Attribute(value=inner, attr=cst.Name(value="root")) | cst.Await(expression=inner):
            return _request_answered(file, inner)
        case cst.Call():
            method = file.facts.sdk_method(response)
            return (
                argument(response, 0, "request") if method and method.owner == "A2AClient" else None
            )
        case cst.Name() if store := last_store(file.facts, response):
            loop = file.index.parent(store)
            value = loop.iter if isinstance(loop, cst.For) else assigned_value(file.facts, response)
            is_earlier = file.index.order(value) < file.index.order(response)
            return _request_answered(file, value) if is_earlier else None
    return None


def stays_on_0_3(file: File, node: cst.CSTNode) -> bool:
    """Whether a card or a client here is for an agent that the project fakes with 0.3 replies."""
    if file.module.scope.path not in file.job.derive(survey_servers).answered_in_0_3:
        return False
    file.differs(node, "this stays on 0.3, as the replies that the project writes by hand do")
    return True
