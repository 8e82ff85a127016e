"""A2A 0.3, from the specification's JSON Schema."""

from typing import Annotated, Any, Final, Literal

from pydantic import Field, model_validator
from typing_extensions import Self

from a2a_translator import vocabulary as words
from a2a_translator.schemas import common
from a2a_translator.schemas.common import Base64, Count, Iso8601, Object, Strict, exactly_one


class Annotatable(Strict):
    metadata: Object | None = None


class File(Strict):
    uri: str | None = None
    bytes: Base64 | None = None
    name: str | None = None
    mime_type: str | None = None

    @model_validator(mode="after")
    def _one(self) -> Self:
        exactly_one(self, "uri", "bytes")
        return self


class TextPart(Annotatable):
    kind: Literal["text"]
    text: str


class FilePart(Annotatable):
    kind: Literal["file"]
    file: File


class DataPart(Annotatable):
    kind: Literal["data"]
    data: Object


Part = Annotated[TextPart | FilePart | DataPart, Field(discriminator="kind")]


class Message(common.Message):
    kind: Literal["message"]
    role: Literal["user", "agent"]
    parts: list[Part]


class Artifact(common.Artifact):
    parts: list[Part]


class Status(Strict):
    state: Annotated[str, common.one_of(words.STATES)]
    message: Message | None = None
    timestamp: Iso8601 | None = None


class Task(Annotatable):
    kind: Literal["task"]
    id: str
    context_id: str
    status: Status
    artifacts: list[Artifact] | None = None
    history: list[Message] | None = None


class StatusUpdate(common.Update):
    kind: Literal["status-update"]
    status: Status
    final: bool


class ArtifactUpdate(common.ArtifactUpdate):
    kind: Literal["artifact-update"]
    artifact: Artifact


SendResult = Annotated[Task | Message, Field(discriminator="kind")]
Event = Annotated[Task | Message | StatusUpdate | ArtifactUpdate, Field(discriminator="kind")]


class Authentication(Strict):
    schemes: list[str]
    credentials: str | None = None


class InlinePushConfig(Strict):
    url: str
    id: str | None = None
    token: str | None = None
    authentication: Authentication | None = None


class PushConfig(Strict):
    task_id: str
    push_notification_config: InlinePushConfig


class Configuration(Strict):
    accepted_output_modes: list[str] | None = None
    push_notification_config: InlinePushConfig | None = None
    history_length: Count | None = None
    blocking: bool | None = None


class SendParams(Annotatable):
    message: Message
    configuration: Configuration | None = None


class TaskParams(Annotatable):
    id: str


class GetParams(TaskParams):
    history_length: Count | None = None


class PushGetParams(TaskParams):
    push_notification_config_id: str | None = None


class PushDeleteParams(TaskParams):
    push_notification_config_id: str


class Flows(Strict):
    authorization_code: common.CodeFlow | None = None
    client_credentials: common.TokenFlow | None = None
    implicit: common.ImplicitFlow | None = None
    password: common.TokenFlow | None = None


# A card may be a hybrid, so its objects may also hold 1.0's members.
class ApiKeyScheme(common.Scheme, extra="ignore"):
    type: Literal["apiKey"]
    location: Literal["query", "header", "cookie"] = Field(alias="in")
    name: str


class HttpScheme(common.HttpScheme, extra="ignore"):
    type: Literal["http"]


class OAuthScheme(common.Scheme, extra="ignore"):
    type: Literal["oauth2"]
    flows: Flows
    oauth2_metadata_url: str | None = None


class OpenIdScheme(common.OpenIdScheme, extra="ignore"):
    type: Literal["openIdConnect"]


class MutualTlsScheme(common.Scheme, extra="ignore"):
    type: Literal["mutualTLS"]


Scheme = Annotated[
    ApiKeyScheme | HttpScheme | OAuthScheme | OpenIdScheme | MutualTlsScheme,
    Field(discriminator="type"),
]


class Interface(Strict):
    url: str
    transport: str


class Capabilities(common.Capabilities, extra="ignore"):
    state_transition_history: bool | None = None


class Skill(common.Skill, extra="ignore"):
    security: list[dict[str, list[str]]] | None = None


class Card(common.Card, extra="ignore"):
    url: str
    capabilities: Capabilities
    skills: list[Skill]
    protocol_version: str | None = None
    preferred_transport: str | None = None
    additional_interfaces: list[Interface] | None = None
    security_schemes: dict[str, Scheme] | None = None
    security: list[dict[str, list[str]]] | None = None
    supports_authenticated_extended_card: bool | None = None


class RpcError(Strict):
    code: int
    message: str
    data: Any = None


class HttpError(Strict, extra="allow"):
    """0.3 specifies no body. This admits problem+json and what its SDKs send."""

    type: str | None = None
    status: int | None = None
    code: int | None = None
    message: str | None = None
    error: None = None


# Each operation's parameters and result.
CALLS: Final[dict[words.Operation, tuple[Any, Any]]] = {
    words.SEND: (SendParams, SendResult),
    words.STREAM: (SendParams, Event),
    words.GET_TASK: (GetParams, Task),
    words.CANCEL_TASK: (TaskParams, Task),
    words.SUBSCRIBE: (TaskParams, Event),
    words.CREATE_PUSH: (PushConfig, PushConfig),
    words.GET_PUSH: (PushGetParams, PushConfig),
    words.LIST_PUSH: (TaskParams, list[PushConfig]),
    words.DELETE_PUSH: (PushDeleteParams, None),
    words.GET_CARD: (Strict | None, Card),
}
