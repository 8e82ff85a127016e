"""0.3 ProtoJSON, the dialect of its REST and gRPC bindings."""

from a2a_translator import model, stash
from a2a_translator import vocabulary as words
from a2a_translator.card import Card
from a2a_translator.jsontext import ABSENT, present
from a2a_translator.params import (
    CardParams,
    Configuration,
    ListParams,
    Params,
    PushConfig,
    PushConfigPage,
    PushParams,
    SendParams,
    TaskParams,
)
from a2a_translator.scalars import doubled
from a2a_translator.writers import cards
from a2a_translator.writers.v03 import (
    V03Writer,
    bare_push_config,
    no_listing,
    object_data,
    part_metadata,
)


def _config_name(task_id: str | None, config_id: str | None) -> str:
    return f"tasks/{task_id}/pushNotificationConfigs/{config_id or task_id}"


class Proto03Writer(V03Writer):
    def node(self, node: model.Node, path: str) -> object:
        match node:
            case model.Task():
                return present(
                    id=node.id,
                    contextId=node.context_id,
                    status=self._status(node.status),
                    artifacts=node.artifacts and [*map(self._artifact, node.artifacts)],
                    history=node.history and [*map(self._message, node.history)],
                    metadata=node.metadata,
                )
            case model.ArtifactUpdate():
                return present(
                    taskId=node.task_id,
                    contextId=node.context_id,
                    artifact=self._artifact(node.artifact),
                    append=node.append,
                    lastChunk=node.last_chunk,
                    metadata=node.metadata,
                )
            case model.StatusUpdate():
                return present(
                    taskId=node.task_id,
                    contextId=node.context_id,
                    status=self._status(node.status),
                    final=node.ends_stream,
                    metadata=node.metadata,
                )
            case model.Message():
                return self._message(node)
            case model.Part():
                return self._part(node)
            case model.Artifact():
                return self._artifact(node)
            case model.Status():
                return self._status(node)
            case PushConfig():
                self.lose_tenant(node, path)
                return self.push_config(node)
            case PushConfigPage():
                token = node.next_page_token or None
                return present(configs=self.push_configs(node), nextPageToken=token)
            case Card():
                return cards.proto03_card(node, path, self.losses)
        raise no_listing(path)

    def push_config(self, config: PushConfig) -> object:
        if not config.task_id:
            return bare_push_config(config)
        name = _config_name(config.task_id, config.id)
        return {"name": name, "pushNotificationConfig": bare_push_config(config)}

    def params(self, operation: words.Operation, params: Params, path: str) -> object:
        if isinstance(params, ListParams):
            raise no_listing(path)
        if isinstance(params, SendParams):
            # With no configuration, this dialect would not wait for the answer.
            configuration = params.configuration or Configuration()
            params = SendParams(params.message, configuration, params.metadata, params.tenant)
            return self.send_params(params, self._message(params.message), "pushNotification", path)
        self.lose_tenant(params, path)
        if isinstance(params, CardParams):
            return {}
        if isinstance(params, PushConfig):
            parent = f"tasks/{params.task_id}"
            return present(parent=parent, configId=params.id, config=self.push_config(params))
        if params.metadata:
            self.lose("request-metadata", f"{path}.metadata", "0.3 has it only on a send here")
        return self._resource(operation, params, path)

    def _resource(
        self, operation: words.Operation, params: TaskParams | PushParams, path: str
    ) -> object:
        if isinstance(params, TaskParams):
            length = self.history_length(params, path) if operation is words.GET_TASK else None
            return present(name=f"tasks/{params.id}", historyLength=length)
        if operation is words.LIST_PUSH:
            parent = f"tasks/{params.task_id}"
            return present(parent=parent, pageSize=params.page_size, pageToken=params.page_token)
        return {"name": _config_name(params.task_id, params.id)}

    def _part(self, part: model.Part) -> object:
        if part.text is not None:
            return present(text=part.text, metadata=part_metadata(part))
        if part.data is not ABSENT:
            data, metadata = object_data(part)
            return present(data={"data": data}, metadata=metadata)
        content = None if part.raw is ABSENT else part.raw
        file = present(
            fileWithUri=part.url,
            fileWithBytes=doubled(content) if content and self.double_base64 else content,
            mimeType=part.media_type or None,
            name=part.filename or None,
        )
        return present(file=file, metadata=part.metadata)

    def _message(self, message: model.Message) -> object:
        kept = stash.Stash(reference_task_ids=message.reference_task_ids or None)
        return present(
            messageId=message.message_id,
            role=message.role,
            content=message.parts and [*map(self._part, message.parts)],
            contextId=message.context_id,
            taskId=message.task_id,
            extensions=message.extensions,
            metadata=stash.put(message.metadata, kept),
        )

    def _artifact(self, artifact: model.Artifact) -> object:
        return present(
            artifactId=artifact.artifact_id,
            name=artifact.name,
            description=artifact.description,
            parts=artifact.parts and [*map(self._part, artifact.parts)],
            extensions=artifact.extensions,
            metadata=artifact.metadata,
        )

    def _status(self, status: model.Status) -> object:
        canceled = status.state == words.STATES["canceled"]
        return present(
            state=words.PROTO_03_CANCELED if canceled else status.state,
            message=status.message and self._message(status.message),
            timestamp=status.timestamp,
        )
