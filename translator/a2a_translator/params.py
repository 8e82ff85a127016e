"""The hub, continued: each operation's parameters, and push notification configs."""

import re
from typing import Annotated, Final

from msgspec import Meta

from a2a_translator import stash
from a2a_translator import vocabulary as words
from a2a_translator.jsontext import Members
from a2a_translator.model import NO_ROLE, Message, Node
from a2a_translator.report import quote
from a2a_translator.scalars import STATE_SPELLINGS, utc_timestamp

INT32_MAX: Final = 2**31 - 1
Count = Annotated[int, Meta(ge=0, le=INT32_MAX)]

_RESOURCE: Final = re.compile(r"tasks/([^/]+)(?:/pushNotificationConfigs(?:/(.*))?)?", re.DOTALL)


def _ids(resource: str | None) -> tuple[str | None, str | None]:
    """The task id and config id in a 0.3 ProtoJSON resource name."""
    match = _RESOURCE.fullmatch(resource or "")
    return (match[1], match[2] or None) if match else (None, None)


class Authentication(Node):
    scheme: str | None = None
    credentials: str | None = None
    # 0.3. `schemes` stays set only when there are several.
    schemes: list[str] | None = None

    def __post_init__(self) -> None:
        if self.schemes:
            self.scheme = self.scheme or self.schemes[0]
        if not self.schemes or self.schemes == [self.scheme]:
            self.schemes = None


class PushConfig(Node):
    tenant: str | None = None
    task_id: str | None = None
    id: str | None = None
    url: str | None = None
    token: str | None = None
    authentication: Authentication | None = None
    # 0.3
    push_notification_config: "PushConfig | None" = None
    # 0.3 ProtoJSON
    name: str | None = None
    parent: str | None = None
    config_id: str | None = None
    config: "PushConfig | None" = None

    def __post_init__(self) -> None:
        if inner := self.push_notification_config or self.config:
            self.url, self.token = inner.url, inner.token or self.token
            self.authentication = inner.authentication or self.authentication
            self.task_id = self.task_id or _ids(self.parent)[0] or inner.task_id
            self.id = inner.id or self.id
        named_task, named_config = _ids(self.name)
        self.task_id = self.task_id or named_task
        # Python's 0.3 SDK formats a missing id into the name as "None".
        self.id = self.id or self.config_id or (None if named_config == "None" else named_config)
        self.push_notification_config = self.config = None
        self.name = self.parent = self.config_id = None
        auth = self.authentication
        if auth and not (auth.scheme or auth.credentials):
            self.authentication = None
        if not self.url:
            raise ValueError("a push notification config needs a `url`")


class PushConfigPage(Node):
    configs: list[PushConfig] | None = None
    next_page_token: str | None = None


class Configuration(Node):
    accepted_output_modes: list[str] | None = None
    task_push_notification_config: PushConfig | None = None
    history_length: Count | None = None
    return_immediately: bool | None = None
    # 0.3
    push_notification_config: PushConfig | None = None
    blocking: bool | None = None

    def __post_init__(self) -> None:
        if self.push_notification_config:
            self.task_push_notification_config = self.push_notification_config
        if self.blocking is not None:
            if self.return_immediately == self.blocking:
                raise ValueError("`blocking` and `returnImmediately` contradict each other")
            self.return_immediately = not self.blocking
        self.push_notification_config = self.blocking = None


class SendParams(Node):
    message: Message
    configuration: Configuration | None = None
    metadata: Members | None = None
    tenant: str | None = None

    def __post_init__(self) -> None:
        if not self.message.message_id:
            raise ValueError("the message needs a `messageId`")
        if self.message.role == NO_ROLE:
            raise ValueError("the message needs a `role`")
        if self.message.parts is None:
            raise ValueError("the message needs `parts`")


class TaskParams(Node):
    """For GetTask, CancelTask and SubscribeToTask."""

    id: str | None = None
    history_length: Count | None = None
    metadata: Members | None = None
    tenant: str | None = None
    # 0.3 ProtoJSON
    name: str | None = None

    def __post_init__(self) -> None:
        self.id = self.id or _ids(self.name)[0]
        self.name = None
        if not self.id:
            raise ValueError("the task's `id` is missing")


class PushParams(Node):
    """For getting, listing and deleting push notification configs."""

    task_id: str | None = None
    id: str | None = None
    page_size: Count | None = None
    page_token: str | None = None
    tenant: str | None = None
    # 0.3, where `id` is the task's
    push_notification_config_id: str | None = None
    metadata: Members | None = None
    # 0.3 ProtoJSON
    name: str | None = None
    parent: str | None = None

    def __post_init__(self) -> None:
        if not self.task_id:
            self.task_id, self.id = (self.id, None) if self.id else _ids(self.name or self.parent)
        self.id = self.push_notification_config_id or self.id
        self.push_notification_config_id = self.name = self.parent = None
        if not self.task_id:
            raise ValueError("the task's id is missing")


class ListParams(Node):
    context_id: str | None = None
    status: str | int | None = None
    page_size: Annotated[int, Meta(ge=1, le=100)] | None = None
    page_token: str | None = None
    history_length: Count | None = None
    status_timestamp_after: str | None = None
    include_artifacts: bool | None = None
    tenant: str | None = None

    def __post_init__(self) -> None:
        if self.status not in STATE_SPELLINGS:
            raise ValueError(f"{quote(self.status)} is not a task state")
        state = STATE_SPELLINGS[self.status]
        self.status = None if state == words.STATES["unknown"] else state
        if self.status_timestamp_after:
            self.status_timestamp_after = utc_timestamp(self.status_timestamp_after)


class CardParams(Node):
    tenant: str | None = None


Params = SendParams | TaskParams | PushConfig | PushParams | ListParams | CardParams

PARAMS: Final[dict[words.Operation, type[Params]]] = {
    words.SEND: SendParams,
    words.STREAM: SendParams,
    words.GET_TASK: TaskParams,
    words.LIST_TASKS: ListParams,
    words.CANCEL_TASK: TaskParams,
    words.SUBSCRIBE: TaskParams,
    words.CREATE_PUSH: PushConfig,
    words.GET_PUSH: PushParams,
    words.LIST_PUSH: PushParams,
    words.DELETE_PUSH: PushParams,
    words.GET_CARD: CardParams,
}


def history_holder(params: Params) -> Configuration | TaskParams | ListParams | None:
    """The object whose `history_length` applies to this call."""
    if isinstance(params, SendParams):
        return params.configuration
    return params if isinstance(params, (TaskParams, ListParams)) else None


def restore_options(params: Params) -> None:
    """Takes back the 1.0 options that a downgrade moved into the request's metadata."""
    if not isinstance(params, (SendParams, TaskParams, PushParams)) or not params.metadata:
        return
    paged = isinstance(params, PushParams)
    fields = ("page_size", "page_token") if paged else ("history_length",)
    params.metadata, kept = stash.take(params.metadata, "tenant", *fields)
    params.tenant = params.tenant or kept.tenant
    if isinstance(params, PushParams):
        params.page_size = params.page_size or kept.page_size
        params.page_token = params.page_token or kept.page_token
    elif kept.history_length == 0 and (holder := history_holder(params)):
        holder.history_length = 0
