"""What the two versions' schemas share."""

from collections.abc import Collection
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel

from a2a_translator.scalars import is_base64, utc_timestamp


def _base64(text: str) -> str:
    if not is_base64(text):
        raise ValueError("not standard, padded base64")
    return text


def one_of(names: Collection[str]) -> AfterValidator:
    def check(name: str) -> str:
        if name not in names:
            raise ValueError(f"expected one of {', '.join(names)}")
        return name

    return AfterValidator(check)


Object = dict[str, Any]
Base64 = Annotated[str, AfterValidator(_base64)]
Count = Annotated[int, Field(ge=0)]
Iso8601 = Annotated[str, AfterValidator(utc_timestamp)]


class Strict(BaseModel):
    model_config = ConfigDict(
        strict=True, extra="forbid", alias_generator=to_camel, defer_build=True
    )


def exactly_one(model: BaseModel, *names: str) -> None:
    """`data` may be null and still be set; for any other member, null means unset."""
    chosen = [
        name
        for name in names or type(model).model_fields
        if getattr(model, name) is not None or (name == "data" and name in model.model_fields_set)
    ]
    if len(chosen) != 1:
        allowed = ", ".join(map(to_camel, names or type(model).model_fields))
        raise ValueError(f"needs exactly one of {allowed}")


class Envelope(Strict):
    jsonrpc: Literal["2.0"]
    id: str | int | None = None
    method: str | None = None
    params: Any = None
    result: Any = None
    error: Any = None


class Provider(Strict):
    organization: str
    url: str


class Extension(Strict):
    uri: str
    description: str | None = None
    required: bool | None = None
    params: Object | None = None


class Signature(Strict):
    protected: str
    signature: str
    header: Object | None = None


class Capabilities(Strict):
    streaming: bool | None = None
    push_notifications: bool | None = None
    extensions: list[Extension] | None = None


class Skill(Strict):
    id: str
    name: str
    description: str
    tags: list[str]
    examples: list[str] | None = None
    input_modes: list[str] | None = None
    output_modes: list[str] | None = None


class Card(Strict):
    name: str
    description: str
    version: str
    default_input_modes: list[str]
    default_output_modes: list[str]
    provider: Provider | None = None
    documentation_url: str | None = None
    icon_url: str | None = None
    signatures: list[Signature] | None = None


class Flow(Strict):
    scopes: dict[str, str] | None = None
    refresh_url: str | None = None


class TokenFlow(Flow):
    token_url: str


class ImplicitFlow(Flow):
    authorization_url: str


class CodeFlow(TokenFlow, ImplicitFlow):
    pass


class Scheme(Strict):
    description: str | None = None


class HttpScheme(Scheme):
    scheme: str
    bearer_format: str | None = None


class OpenIdScheme(Scheme):
    open_id_connect_url: str


class Message(Strict):
    message_id: str
    context_id: str | None = None
    task_id: str | None = None
    reference_task_ids: list[str] | None = None
    extensions: list[str] | None = None
    metadata: Object | None = None


class Artifact(Strict):
    artifact_id: str
    name: str | None = None
    description: str | None = None
    extensions: list[str] | None = None
    metadata: Object | None = None


class Update(Strict):
    task_id: str
    context_id: str
    metadata: Object | None = None


class ArtifactUpdate(Update):
    append: bool | None = None
    last_chunk: bool | None = None
