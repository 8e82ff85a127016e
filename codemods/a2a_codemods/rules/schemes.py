from collections.abc import Mapping

import libcst as cst

from a2a_codemods.analysis.fields import field_access
from a2a_codemods.analysis.syntax import entries_of, items_of, method_name, receiver
from a2a_codemods.analysis.uses import Use, is_mutated, is_written, use_of
from a2a_codemods.idioms.calls import call_arguments, construct
from a2a_codemods.idioms.fields import assigned_field
from a2a_codemods.rewrite.arguments import Arguments
from a2a_codemods.rewrite.file import File
from a2a_codemods.rewrite.rule import Rule
from a2a_codemods.sdk import changes

RULE = Rule(
    id="schemes",
    reason="""
        A `SecurityScheme` holds each kind of scheme in a field of its own, and `security` became
        `security_requirements`, a list of messages.
    """,
    before="""
        from a2a.types import HTTPAuthSecurityScheme, SecurityScheme

        scheme = SecurityScheme(root=HTTPAuthSecurityScheme(scheme="bearer"))
    """,
    after="""
        from a2a.types import HTTPAuthSecurityScheme, SecurityScheme

        scheme = SecurityScheme(http_auth_security_scheme=HTTPAuthSecurityScheme(scheme="bearer"))
    """,
)

_SECURED = frozenset({"AgentCard", "AgentSkill"})


def requirements(file: File, node: cst.BaseExpression) -> str:
    """`security_requirements` for the value of a 0.3 `security`."""
    alternatives = [entries_of(item) for item in items_of(node) or [node]]
    literals = [entries for entries in alternatives if entries is not None]
    if not isinstance(node, cst.List) or len(literals) < len(alternatives):
        return f"{file.support('security_requirements')}({file.code(node)})"

    def string_list(value: cst.BaseExpression) -> str:
        scopes = "" if items_of(value) == [] else f"list={file.code(value)}"
        return f"{file.sdk('StringList')}({scopes})"

    def requirement(entries: Mapping[str, cst.DictElement]) -> str:
        scopes = (
            f"{file.code(entry.key)}: {string_list(entry.value)}" for entry in entries.values()
        )
        return file.call(file.sdk("SecurityRequirement"), schemes=file.bracketed("{", scopes, "}"))

    return file.bracketed("[", map(requirement, literals), "]")


def convert_security(file: File, arguments: Arguments) -> None:
    if security := arguments["security"]:
        arguments.put("security_requirements", requirements(file, security), instead_of="security")


@RULE.on(cst.Call)
def constructor(node: cst.Call, file: File) -> str | None:
    model = file.facts.symbol(node.func)
    if model not in changes.SCHEMES | {"SecurityScheme", "AgentSkill", "OAuthFlows"}:
        return None
    arguments = call_arguments(file, node)
    if model == "SecurityScheme":
        return file.code(root) if (root := arguments["root"]) else None
    if model == "OAuthFlows" and len(arguments.names) > 1:
        file.manual(
            node, "a 1.x scheme keeps only the last of these flows; give each a scheme of its own"
        )
    convert_security(file, arguments)
    code = construct(file, model, arguments)
    if model in changes.SCHEMES:
        return file.call(file.sdk("SecurityScheme"), **{changes.SCHEME_FIELDS[model]: code})
    return code


@RULE.on(cst.Attribute)
def read(node: cst.Attribute, file: File) -> str | None:
    access = field_access(file.facts, node)
    if not access or is_written(file.facts, node):
        return None
    if access.is_of("SecurityScheme", "root"):
        return file.code(node.value)
    if not access.is_of(_SECURED, "security"):
        return None
    code = f"{file.operand(node.value)}.security_requirements"
    use = use_of(file.facts, node)
    if is_mutated(file.facts, node):
        file.manual(node, "add a SecurityRequirement to `security_requirements` instead")
    if use is Use.TESTED:
        return code
    code = f"{file.support('required_scopes')}({code})"
    return code if use in (Use.INSPECTED, Use.DEFAULTED, Use.GIVEN_TO_SDK) else f"{code} or None"


@RULE.on(cst.Call)
def add(node: cst.Call, file: File) -> str | None:
    method = method_name(node)
    if method not in ("append", "extend") or len(node.args) != 1:
        return None
    held = receiver(node)
    access = field_access(file.facts, held)
    if not isinstance(held, cst.Attribute) or not access or not access.is_of(_SECURED, "security"):
        return None
    file.facts.slots.pop(added := node.args[0].value, None)
    listed = f"[{file.code(added)}]" if method == "append" else file.code(added)
    extend = f"{file.operand(held.value)}.security_requirements.extend"
    return file.call(extend, f"{file.support('security_requirements')}({listed})")


@RULE.on(cst.Assign)
def assign(node: cst.Assign, file: File) -> str | None:
    assigned = assigned_field(file, node)
    if not assigned or not assigned[1].is_of(_SECURED, "security"):
        return None
    owner, name = file.code(assigned[0].value), file.text("security_requirements")
    return file.call(file.support("set_field"), owner, name, requirements(file, node.value))
