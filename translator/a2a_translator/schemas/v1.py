"""A2A 1.0, from the specification's proto."""

from typing import Annotated, Any, Final, Literal

from pydantic import AfterValidator, Field, model_validator
from typing_extensions import Self

from a2a_translator import vocabulary as words
from a2a_translator.scalars import standard_base64, utc_timestamp
from a2a_translator.schemas import common
from a2a_translator.schemas.common import Count, Object, Strict, exactly_one


def _utc(text: str) -> str:
    if utc_timestamp(text) != text:
        raise ValueError("not an RFC 3339 time that ends in Z")
    return text


State = Annotated[str, common.one_of(words.STATES.values())]
Timestamp = Annotated[str, AfterValidator(_utc)]


class OneOf(Strict):
    @model_validator(mode="after")
    def _one(self) -> Self:
        exactly_one(self)
        return self


class Part(Strict):
    text: str | None = None
    raw: Annotated[str, AfterValidator(standard_base64)] | None = None
    url: str | None = None
    data: Any = None
    filename: str | None = None
    media_type: str | None = None
    metadata: Object | None = None

    @model_validator(mode="after")
    def _one(self) -> Self:
        exactly_one(self, "text", "raw", "url", "data")
        return self


Parts = Annotated[list[Part], Field(min_length=1)]


class Message(common.Message):
    role: Literal["ROLE_USER", "ROLE_AGENT"]
    parts: Parts


class Artifact(common.Artifact):
    parts: Parts


class Status(Strict):
    state: State | None = None
    message: Message | None = None
    timestamp: Timestamp | None = None


class Task(Strict):
    id: str
    status: Status
    context_id: str | None = None
    artifacts: list[Artifact] | None = None
    history: list[Message] | None = None
    metadata: Object | None = None


class StatusUpdate(common.Update):
    status: Status


class ArtifactUpdate(common.ArtifactUpdate):
    artifact: Artifact


class SendResult(OneOf):
    task: Task | None = None
    message: Message | None = None


class Event(SendResult):
    status_update: StatusUpdate | None = None
    artifact_update: ArtifactUpdate | None = None


class Params(Strict):
    tenant: str | None = None


class Authentication(Strict):
    scheme: str
    credentials: str | None = None


class PushConfig(Params):
    url: str
    id: str | None = None
    task_id: str | None = None
    token: str | None = None
    authentication: Authentication | None = None


class Configuration(Strict):
    accepted_output_modes: list[str] | None = None
    task_push_notification_config: PushConfig | None = None
    history_length: Count | None = None
    return_immediately: bool | None = None


class SendParams(Params):
    message: Message
    configuration: Configuration | None = None
    metadata: Object | None = None


class TaskParams(Params):
    id: str


class GetParams(TaskParams):
    history_length: Count | None = None


class CancelParams(TaskParams):
    metadata: Object | None = None


class PushParams(TaskParams):
    task_id: str


class PagedParams(Params):
    page_size: Count | None = None
    page_token: str | None = None


class PushListParams(PagedParams):
    task_id: str


class ListParams(PagedParams):
    context_id: str | None = None
    status: State | None = None
    history_length: Count | None = None
    status_timestamp_after: Timestamp | None = None
    include_artifacts: bool | None = None


class TaskPage(Strict):
    tasks: list[Task]
    next_page_token: str
    page_size: int
    total_size: int


class PushConfigPage(Strict):
    configs: list[PushConfig] | None = None
    next_page_token: str | None = None


class CodeFlow(common.CodeFlow):
    pkce_required: bool | None = None


class DeviceFlow(common.TokenFlow):
    device_authorization_url: str


class Flows(OneOf):
    authorization_code: CodeFlow | None = None
    client_credentials: common.TokenFlow | None = None
    implicit: common.ImplicitFlow | None = None
    password: common.TokenFlow | None = None
    device_code: DeviceFlow | None = None


class ApiKeyScheme(common.Scheme):
    location: Literal["query", "header", "cookie"]
    name: str


class OAuthScheme(common.Scheme):
    flows: Flows
    oauth2_metadata_url: str | None = None


class Scheme(OneOf):
    api_key_security_scheme: ApiKeyScheme | None = None
    http_auth_security_scheme: common.HttpScheme | None = None
    oauth2_security_scheme: OAuthScheme | None = None
    open_id_connect_security_scheme: common.OpenIdScheme | None = None
    mtls_security_scheme: common.Scheme | None = None


Requirement = dict[Literal["schemes"], dict[str, dict[Literal["list"], list[str]]]]


class Interface(Params):
    url: str
    protocol_binding: str
    protocol_version: str


class Capabilities(common.Capabilities):
    extended_agent_card: bool | None = None


class Skill(common.Skill):
    security_requirements: list[Requirement] | None = None


class Card(common.Card):
    supported_interfaces: Annotated[list[Interface], Field(min_length=1)]
    capabilities: Capabilities
    skills: list[Skill]
    security_schemes: dict[str, Scheme] | None = None
    security_requirements: list[Requirement] | None = None


class Detail(Strict, extra="allow"):
    type: str = Field(alias="@type")


class RpcError(Strict):
    code: int
    message: str
    data: list[Detail] | None = None


class RpcStatus(Strict):
    code: Annotated[int, Field(ge=400, lt=600)]
    status: str
    message: str
    details: list[Detail] | None = None


class HttpError(Strict):
    error: RpcStatus


# Each operation's parameters and result.
CALLS: Final[dict[words.Operation, tuple[Any, Any]]] = {
    words.SEND: (SendParams, SendResult),
    words.STREAM: (SendParams, Event),
    words.GET_TASK: (GetParams, Task),
    words.LIST_TASKS: (ListParams | None, TaskPage),
    words.CANCEL_TASK: (CancelParams, Task),
    words.SUBSCRIBE: (TaskParams, Event),
    words.CREATE_PUSH: (PushConfig, PushConfig),
    words.GET_PUSH: (PushParams, PushConfig),
    words.LIST_PUSH: (PushListParams, PushConfigPage),
    words.DELETE_PUSH: (PushParams, Strict | None),
    words.GET_CARD: (Params | None, Card),
}
