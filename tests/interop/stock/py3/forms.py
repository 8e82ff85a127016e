"""a2a-sdk 0.3 objects to and from the neutral form."""

import base64

from a2a import types

from .. import present


def make_part(part):
    metadata = part.get("metadata")
    if "text" in part:
        return types.Part(types.TextPart(text=part["text"], metadata=metadata))
    if "data" in part:
        return types.Part(types.DataPart(data=part["data"], metadata=metadata))
    labels = {"name": part.get("name"), "mime_type": part.get("mediaType")}
    if "url" in part:
        file = types.FileWithUri(uri=part["url"], **labels)
    else:
        encoded = base64.b64encode(bytes.fromhex(part["hex"])).decode()
        file = types.FileWithBytes(bytes=encoded, **labels)
    return types.Part(types.FilePart(file=file, metadata=metadata))


def make_message(message):
    return types.Message(
        message_id=message["id"],
        role=types.Role(message["role"]),
        parts=[make_part(part) for part in message["parts"]],
        task_id=message.get("taskId"),
        context_id=message.get("contextId"),
        metadata=message.get("metadata"),
    )


def make_push(push):
    config = types.PushNotificationConfig(id=push.get("id"), url=push["url"], token=push["token"])
    if "scheme" in push:
        config.authentication = types.PushNotificationAuthenticationInfo(
            schemes=[push["scheme"]], credentials=push["credentials"]
        )
    return config


def read_part(wrapper):
    part = wrapper.root
    if part.kind == "text":
        content = {"text": part.text}
    elif part.kind == "data":
        content = {"data": part.data}
    else:
        content = present(name=part.file.name, mediaType=part.file.mime_type)
        if isinstance(part.file, types.FileWithUri):
            content["url"] = part.file.uri
        else:
            content["hex"] = base64.b64decode(part.file.bytes, validate=True).hex()
    return content | present(metadata=part.metadata)


def read_parts(holder):
    return [read_part(part) for part in holder.parts] if holder else []


def read_message(message):
    return {
        "kind": "message",
        "id": message.message_id,
        "role": message.role.value,
        "parts": read_parts(message),
        "taskId": message.task_id,
        "contextId": message.context_id,
        "metadata": message.metadata or {},
    }


def read_status(status):
    return {"state": status.state.value, "says": read_parts(status.message)}


def read_artifact(artifact):
    return {"id": artifact.artifact_id, "parts": read_parts(artifact)}


def read_task(task):
    return {
        "kind": "task",
        "id": task.id,
        "contextId": task.context_id,
        **read_status(task.status),
        "artifacts": [read_artifact(artifact) for artifact in task.artifacts or []],
        "history": [read_message(message) for message in task.history or []],
    }


def read_event(event):
    if isinstance(event, types.Message):
        return read_message(event)
    task, update = event
    if update is None:
        return read_task(task)
    if update.kind == "status-update":
        status = read_status(update.status)
        return {"kind": "status", "taskId": update.task_id, **status, "final": update.final}
    return {
        "kind": "artifact",
        "taskId": update.task_id,
        "artifact": read_artifact(update.artifact),
        "append": bool(update.append),
        "last": bool(update.last_chunk),
    }


def read_push(stored):
    config = stored.push_notification_config
    push = present(taskId=stored.task_id, id=config.id, url=config.url, token=config.token)
    if config.authentication:
        [push["scheme"]] = config.authentication.schemes
        push["credentials"] = config.authentication.credentials
    return push


def read_card(card):
    preferred = types.AgentInterface(url=card.url, transport=card.preferred_transport)
    return {
        "name": card.name,
        "skills": [skill.id for skill in card.skills],
        "extensions": [extension.uri for extension in card.capabilities.extensions or []],
        "interfaces": [
            {"url": each.url, "binding": each.transport, "version": card.protocol_version}
            for each in [preferred, *(card.additional_interfaces or [])]
        ],
    }
