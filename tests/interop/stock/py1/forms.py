"""a2a-sdk 1.x objects to and from the neutral form."""

from a2a import types
from google.protobuf.json_format import MessageToDict, ParseDict

from .. import present


def make_state(state):
    return types.TaskState.Value("TASK_STATE_" + state.upper().replace("-", "_"))


def make_part(part):
    made = types.Part(
        text=part.get("text"),
        url=part.get("url"),
        raw=bytes.fromhex(part["hex"]) if "hex" in part else None,
        filename=part.get("name"),
        media_type=part.get("mediaType"),
        metadata=part.get("metadata"),
    )
    if "data" in part:
        ParseDict(part["data"], made.data)
    return made


def make_message(message):
    return types.Message(
        message_id=message["id"],
        role="ROLE_" + message["role"].upper(),
        parts=map(make_part, message["parts"]),
        task_id=message.get("taskId"),
        context_id=message.get("contextId"),
        metadata=message.get("metadata"),
    )


def make_push(push, task=None):
    authentication = present(scheme=push.get("scheme"), credentials=push.get("credentials"))
    return types.TaskPushNotificationConfig(
        task_id=task,
        id=push.get("id"),
        url=push["url"],
        token=push["token"],
        authentication=authentication or None,
    )


def read_part(part):
    read = present(
        name=part.filename, mediaType=part.media_type, metadata=MessageToDict(part.metadata)
    )
    match part.WhichOneof("content"):
        case "text":
            read["text"] = part.text
        case "url":
            read["url"] = part.url
        case "raw":
            read["hex"] = part.raw.hex()
        case "data":
            read["data"] = MessageToDict(part.data)
    return read


def read_parts(holder):
    return [read_part(part) for part in holder.parts]


def read_message(message):
    return {
        "kind": "message",
        "id": message.message_id,
        "role": types.Role.Name(message.role).removeprefix("ROLE_").lower(),
        "parts": read_parts(message),
        "taskId": message.task_id or None,
        "contextId": message.context_id or None,
        "metadata": MessageToDict(message.metadata),
    }


def read_status(status):
    state = types.TaskState.Name(status.state).removeprefix("TASK_STATE_")
    return {"state": state.lower().replace("_", "-"), "says": read_parts(status.message)}


def read_artifact(artifact):
    return {"id": artifact.artifact_id, "parts": read_parts(artifact)}


def read_task(task):
    return {
        "kind": "task",
        "id": task.id,
        "contextId": task.context_id,
        **read_status(task.status),
        "artifacts": [read_artifact(artifact) for artifact in task.artifacts],
        "history": [read_message(message) for message in task.history],
    }


def read_event(event):
    match event.WhichOneof("payload"):
        case "message":
            return read_message(event.message)
        case "task":
            return read_task(event.task)
        case "status_update":
            update = event.status_update
            return {"kind": "status", "taskId": update.task_id, **read_status(update.status)}
        case "artifact_update":
            update = event.artifact_update
            return {
                "kind": "artifact",
                "taskId": update.task_id,
                "artifact": read_artifact(update.artifact),
                "append": update.append,
                "last": update.last_chunk,
            }
    raise ValueError("an empty event")


def read_push(config):
    return present(
        taskId=config.task_id,
        id=config.id,
        url=config.url,
        token=config.token,
        scheme=config.authentication.scheme,
        credentials=config.authentication.credentials,
    )


def read_card(card):
    return {
        "name": card.name,
        "skills": [skill.id for skill in card.skills],
        "extensions": [extension.uri for extension in card.capabilities.extensions],
        "interfaces": [
            {"url": each.url, "binding": each.protocol_binding, "version": each.protocol_version}
            for each in card.supported_interfaces
        ],
    }
