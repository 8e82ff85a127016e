"""What the two 0.3 dialects have in common."""

from abc import abstractmethod
from typing import Any

from msgspec import Struct

from a2a_translator import stash
from a2a_translator.jsontext import Members, present, starts_with
from a2a_translator.model import Part
from a2a_translator.params import (
    Params,
    PushConfig,
    PushConfigPage,
    PushParams,
    SendParams,
    TaskParams,
    history_holder,
)
from a2a_translator.report import TranslationError, no_history
from a2a_translator.writers.base import Writer


class _SendParams(Struct, omit_defaults=True, gc=False):
    message: object
    metadata: Members | None = None
    configuration: object = None


def no_listing(path: str) -> TranslationError:
    return TranslationError(path, "0.3 cannot list tasks; a2a-sidecar answers ListTasks for it")


def part_metadata(part: Part) -> Members | None:
    """For a text or data part, which 0.3 gives no media type or file name."""
    if not (part.media_type or part.filename):
        return part.metadata
    kept = stash.Stash(media_type=part.media_type or None, filename=part.filename or None)
    return stash.put(part.metadata, kept)


def object_data(part: Part) -> tuple[object, Members | None]:
    """A data part's data, as the object that 0.3 requires, and its metadata."""
    metadata = part_metadata(part)
    if starts_with(part.data, b"{"):
        return part.data, metadata
    return {"value": part.data}, {**(metadata or {}), stash.DATA_MARKER: stash.TRUE}


def bare_push_config(config: PushConfig) -> dict[str, Any]:
    written = present(id=config.id, url=config.url, token=config.token)
    if auth := config.authentication:
        schemes = auth.schemes or ([auth.scheme] if auth.scheme else [])
        written["authentication"] = present(schemes=schemes, credentials=auth.credentials)
    return written


class V03Writer(Writer):
    @abstractmethod
    def push_config(self, config: PushConfig) -> object: ...

    def push_configs(self, page: PushConfigPage) -> list[object]:
        return [self.push_config(config) for config in page.configs or ()]

    def history_length(self, params: Params, path: str) -> int | None:
        holder = history_holder(params)
        if holder and holder.history_length == 0:
            self.losses.append(no_history(f"{path}.historyLength"))
        return (holder and holder.history_length) or None

    def request_metadata(self, params: SendParams | TaskParams | PushParams) -> Members | None:
        """The request's metadata, with the options that only 1.0 has."""
        if isinstance(params, PushParams):
            size, token = params.page_size or None, params.page_token or None
            kept = stash.Stash(tenant=params.tenant, page_size=size, page_token=token)
        elif (holder := history_holder(params)) and holder.history_length == 0:
            kept = stash.Stash(tenant=params.tenant, history_length=0)
        elif params.tenant:
            kept = stash.Stash(tenant=params.tenant)
        else:
            return params.metadata
        return stash.put(params.metadata, kept)

    def lose_tenant(self, params: Params, path: str) -> None:
        if params.tenant:
            self.lose("request-option", f"{path}.tenant", "0.3 has no place for a tenant here")

    def send_params(self, params: SendParams, message: object, push_name: str, path: str) -> object:
        written = _SendParams(message, self.request_metadata(params))
        if configuration := params.configuration:
            options: dict[str, object] = {}
            if configuration.accepted_output_modes is not None:
                options["acceptedOutputModes"] = configuration.accepted_output_modes
            if configuration.history_length is not None and (
                length := self.history_length(params, f"{path}.configuration")
            ):
                options["historyLength"] = length
            # Always explicit: 0.3 servers disagree on the default.
            options["blocking"] = not configuration.return_immediately
            if push := configuration.task_push_notification_config:
                self.lose_tenant(push, f"{path}.configuration.taskPushNotificationConfig")
                options[push_name] = bare_push_config(push)
            written.configuration = options
        return written
