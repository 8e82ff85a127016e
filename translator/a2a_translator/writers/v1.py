"""1.0 ProtoJSON. The hub already has this form, apart from what only 0.3 can say."""

from copy import copy

from a2a_translator import stash
from a2a_translator import vocabulary as words
from a2a_translator.card import Card
from a2a_translator.model import Node, StatusUpdate
from a2a_translator.params import (
    Authentication,
    Params,
    PushConfig,
    PushConfigPage,
    PushParams,
    SendParams,
    TaskParams,
)
from a2a_translator.writers import cards
from a2a_translator.writers.base import Writer


class V1Writer(Writer):
    def node(self, node: Node, path: str) -> object:
        if type(node) is StatusUpdate and node.final is not None:
            update = copy(node)
            update.metadata = stash.put(node.metadata, stash.Stash(final=node.final))
            update.final = None
            return update
        if type(node) is PushConfig:
            return self._push_config(node, f"{path}.pushNotificationConfig")
        if type(node) is PushConfigPage:
            configs = [self.node(c, f"{path}[{i}]") for i, c in enumerate(node.configs or ())]
            return {"configs": configs, "nextPageToken": node.next_page_token or ""}
        if type(node) is Card:
            return cards.v1_card(node, path, self.losses)
        return node

    def params(self, operation: words.Operation, params: Params, path: str) -> object:
        if isinstance(params, PushConfig):
            return self.node(params, path)
        params = copy(params)
        if isinstance(params, SendParams) and params.configuration:
            configuration = params.configuration = copy(params.configuration)
            configuration.return_immediately = configuration.return_immediately or None
            if push := configuration.task_push_notification_config:
                configuration.task_push_notification_config = self._push_config(
                    push, f"{path}.configuration.pushNotificationConfig"
                )
        if isinstance(params, (TaskParams, PushParams)) and operation is not words.CANCEL_TASK:
            if params.metadata:
                reason = f"{operation.name} has no metadata"
                self.lose("request-metadata", f"{path}.metadata", reason)
            params.metadata = None
        if isinstance(params, TaskParams) and operation is not words.GET_TASK:
            params.history_length = None
        if isinstance(params, PushParams):
            if operation is words.LIST_PUSH:
                params.id = None
            else:
                params.page_size = params.page_token = None
                # Every SDK files a config that was set with no id under its task's id.
                params.id = params.id or params.task_id
        return params

    def _push_config(self, config: PushConfig, path: str) -> PushConfig:
        auth = config.authentication
        if auth and auth.schemes:
            reason = "1.0 takes one scheme, so only the first is kept"
            self.lose("push-schemes", f"{path}.authentication.schemes", reason)
            config = copy(config)
            config.authentication = Authentication(auth.scheme, auth.credentials)
        return config
