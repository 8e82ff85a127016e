"""Reading 0.3 JSON through the SDK's 0.3 models."""

from a2a_codemods.rewrite.file import File
from a2a_codemods.sdk import changes
from a2a_codemods.sdk.facts import NEW, OLD

OLD_VALUES = "these are the fields of a 0.3 copy; pass any model among them through from_v03"


def old_model(file: File, model: str) -> str:
    """The 0.3 pydantic class, for reading 0.3 JSON."""
    return f"{file.imported('a2a.compat.v0_3', 'types')}.{model}"


def parse_old_json(file: File, model: str, code: str, *versions: str) -> str:
    """Convert a dict in 0.3's shape. A card lists these versions, or else its own."""
    return file.call(file.support("parse_v03"), old_model(file, model), code, *versions)


def is_convertible(model: str) -> bool:
    """Whether the support module can take this model to and from 0.3 JSON."""
    if model in changes.ENVELOPES or model.endswith("Params"):
        return "PushNotificationConfig" not in model
    converter = f"to_core_{changes.snake_case(model.replace('OAuth', 'Oauth'))}"
    grouped = changes.PARTS | changes.SCHEMES | changes.REPLIES | changes.ERRORS
    renamed = ("MessageSendConfiguration", "PushNotificationAuthenticationInfo", "A2AError")
    is_special = model in grouped or model in renamed
    return is_special or NEW.exports("a2a.compat.v0_3.conversions", converter)


def is_extensible(model: str) -> bool:
    """Whether a subclass of this can stay a 0.3 model, and be converted when it has to be."""
    fields = OLD[model].fields
    is_plain = OLD[model].kind == "model" and "root" not in fields and "jsonrpc" not in fields
    return is_plain and is_convertible(model)


def old_model_function(models: set[str]) -> str | None:
    """The support function that turns a value back into these very classes, if there is one."""
    if models <= changes.PART_KINDS.keys():
        return "to_v03_inner"
    if models <= changes.FILES:
        return "to_v03_file"
    if models == {"PushNotificationConfig"}:
        return "to_v03_config"
    are_kept = all(changes.successor(m) == m and m not in changes.ENVELOPES for m in models)
    are_known = all(changes.is_message(model) and is_convertible(model) for model in models)
    return "to_v03" if are_kept and are_known else None
