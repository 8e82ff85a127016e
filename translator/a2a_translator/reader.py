"""Reads JSON of any dialect into the hub."""

import functools
from collections.abc import Callable
from typing import Any, Final, TypeVar

import msgspec
from msgspec import Raw

from a2a_translator import jsontext
from a2a_translator import vocabulary as words
from a2a_translator.card import Card
from a2a_translator.jsontext import EMPTY, NULL, Members, NotJson, Text, members, starts_with
from a2a_translator.model import (
    WRAPPERS,
    ArtifactUpdate,
    Event,
    Message,
    Node,
    StatusUpdate,
    Task,
    TaskPage,
)
from a2a_translator.params import (
    PARAMS,
    Configuration,
    Params,
    PushConfig,
    PushConfigPage,
    PushParams,
    SendParams,
    history_holder,
    restore_options,
)
from a2a_translator.report import Loss, TranslationError, child
from a2a_translator.respell import Respelling
from a2a_translator.vocabulary import Dialect, Operation

N = TypeVar("N", bound=Node)

Result = Event | TaskPage | PushConfig | PushConfigPage | Card | None

# What answers each operation. Those not listed answer with events, and a delete with nothing.
RESULTS: Final[dict[Operation, type[Task | TaskPage | PushConfig | PushConfigPage | Card]]] = {
    words.GET_TASK: Task,
    words.CANCEL_TASK: Task,
    words.LIST_TASKS: TaskPage,
    words.CREATE_PUSH: PushConfig,
    words.GET_PUSH: PushConfig,
    words.LIST_PUSH: PushConfigPage,
    words.GET_CARD: Card,
}
_WRAPPED: Final[dict[str, type[Event]]] = {
    **{name: cls for cls, name in WRAPPERS.items()},
    "msg": Message,
    "status_update": StatusUpdate,
    "artifact_update": ArtifactUpdate,
}
_KINDS: Final = {
    jsontext.encode(kind): _WRAPPED[wrapper] for kind, wrapper in words.EVENT_KINDS.items()
}
_LARGE: Final = 16_000


@functools.cache
def _decoder(cls: type) -> Callable[[Text], Any]:
    # Lax, because ProtoJSON and query strings quote their numbers.
    return msgspec.json.Decoder(cls, strict=False).decode


def has(found: Members, *names: str) -> bool:
    for name in names:  # noqa: SIM110 - a generator costs more than the search.
        if name in found and found[name] != NULL:
            return True
    return False


def event_class(found: Members) -> type[Event] | None:
    """Which event this unwrapped object is: by its `kind`, or else by its members."""
    if "kind" in found and (cls := _KINDS.get(bytes(found["kind"]))):
        return cls
    if "status" in found and starts_with(found["status"], b"{"):
        return Task if has(found, "id") or not has(found, "taskId", "task_id") else StatusUpdate
    if has(found, "messageId", "message_id", "role"):
        return Message
    if has(found, "artifact") and starts_with(found["artifact"], b"{"):
        return ArtifactUpdate
    return Task if "id" in found and has(found, "contextId", "artifacts", "history") else None


def wrapper_of(found: Members) -> str | None:
    """The member that holds the event, if this object is a ProtoJSON wrapper around one."""
    wrapper = None
    for name, value in found.items():
        if name in _WRAPPED and starts_with(value, b"{"):
            if wrapper:
                return None
            wrapper = name
    return wrapper


class Reader(msgspec.Struct, gc=False):
    """Reads one document, and collects what it could not keep in `losses`.

    `protojson` says that the document is in 0.3's REST dialect. Most such documents show it
    themselves, and then it turns true while reading.
    """

    losses: list[Loss]
    protojson: bool = False
    double_base64: bool = False

    def open(self, text: bytes) -> tuple[bytes, Members]:
        """The text of a whole document, made readable, and its top-level members."""
        try:
            return text, members(text, "$")
        except NotJson:
            text = text.removeprefix(b"\xef\xbb\xbf")
            text = jsontext.replace_lone_surrogates(text, self.losses)
            return text, members(text, "$")

    def node(self, text: Text, cls: type[N], path: str) -> N:
        decode: Callable[[Text], N] = _decoder(cls)
        try:
            if not self.protojson:
                try:
                    return decode(text)
                except msgspec.ValidationError:
                    pass
            respelling = Respelling(
                self.losses, protojson=self.protojson, double_base64=self.double_base64
            )
            text = respelling.of(text, cls, path)
            self.protojson = respelling.protojson
            return decode(text)
        except TranslationError:
            raise
        except (ValueError, RecursionError) as error:
            raise jsontext.explain(error, path) from None

    def event(self, text: Text, path: str, found: Members | None = None) -> Event:
        """A send result, a stream frame or a webhook body, wrapped or not."""
        if found is None:
            if task := self.large_task(text):
                return task
            found = members(text, path)
        if cls := event_class(found):
            return self.node(text, cls, path)
        wrapper = wrapper_of(found)
        if wrapper is None:
            raise TranslationError(path, "expected one task, message, status or artifact update")
        self.ignore(found, path, known=(wrapper,))
        return self.node(found[wrapper], _WRAPPED[wrapper], f"{path}.{wrapper}")

    def large_task(self, text: Text) -> Task | None:
        """Large documents are mostly tasks, and guessing so spares a pass to find that out."""
        if len(text) < _LARGE or self.protojson:
            return None
        try:
            task: Task = _decoder(Task)(text)
        except (ValueError, RecursionError):
            return None
        return task

    def ignore(self, found: Members, path: str, known: tuple[str, ...]) -> None:
        for name, value in found.items():
            if name not in known and value != NULL:
                self.losses.append(Loss("unknown-member", child(path, name), "not in A2A"))

    def params(self, operation: Operation, text: Text, dialect: Dialect, path: str) -> Params:
        """A request's parameters, with the defaults of `dialect` made explicit."""
        params = self.node(EMPTY if text == NULL else text, PARAMS[operation], path)
        if dialect != "1.0" and (holder := history_holder(params)):
            holder.history_length = holder.history_length or None  # In 0.3, 0 means no limit.
        try:
            restore_options(params)
        except ValueError as error:
            raise jsontext.explain(error, f"{path}.metadata") from None
        params.tenant = params.tenant or None
        if isinstance(params, SendParams):
            if dialect == "0.3-proto" and operation is words.SEND:
                params.configuration = params.configuration or Configuration()
                if params.configuration.return_immediately is None:
                    params.configuration.return_immediately = True
        elif isinstance(params, PushConfig) and not params.task_id:
            raise TranslationError(path, "the task's id is missing")
        elif isinstance(params, PushParams) and not params.id:
            optional = operation is words.GET_PUSH and dialect != "1.0"
            if operation is not words.LIST_PUSH and not optional:
                raise TranslationError(path, "both the task's id and the config's id are needed")
        return params

    def result(self, operation: Operation, text: Raw, path: str) -> Result:
        if operation is words.DELETE_PUSH:
            return None
        cls = RESULTS.get(operation)
        if cls is None:
            event = self.event(text, path)
            if operation is words.SEND and type(event) not in (Task, Message):
                raise TranslationError(path, "a send is answered with a task or a message")
            return event
        if cls is PushConfigPage and starts_with(text, b"[n"):
            listed = enumerate([] if text == NULL else jsontext.items(text, path))
            return PushConfigPage([self.node(c, PushConfig, f"{path}[{i}]") for i, c in listed])
        return self.node(text, cls, path)
