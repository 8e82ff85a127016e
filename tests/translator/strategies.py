"""Documents as each version's specification allows them, with no empty optional members."""

import base64

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st

from a2a_translator.vocabulary import STATES

seeded = settings(
    max_examples=100,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)

words = st.text(min_size=1, max_size=6)
ids = st.text("abc-123", min_size=1, max_size=6)
lists_of_words = st.lists(words, min_size=1, max_size=3)
# Protocol names as keys and values, which must mean nothing inside user data.
lookalikes = st.sampled_from(["kind", "data", "value", "parts", "role", "user", "message_id"])
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(-1e9, 1e9) | words | lookalikes,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(lookalikes, inner, max_size=2),
    max_leaves=4,
)
objects = st.dictionaries(words | lookalikes, values, max_size=2)
metadata = {"metadata": st.dictionaries(words | lookalikes, values, min_size=1, max_size=2)}
encoded = st.binary(max_size=12).map(lambda raw: base64.b64encode(raw).decode())
timestamps = st.datetimes().map(lambda time: f"{time.isoformat()}Z")


def record(required, **optional):
    as_strategies = {
        name: value if isinstance(value, st.SearchStrategy) else st.just(value)
        for name, value in required.items()
    }
    return st.fixed_dictionaries(as_strategies, optional=optional)


class Documents:
    """What is alike in both versions is built here, and the rest is filled in by each."""

    def __init__(self):
        parts = st.lists(self.part, min_size=1, max_size=3)
        self.message = record(
            {**self.tag("message"), "messageId": ids, "role": self.role, "parts": parts},
            contextId=ids,
            taskId=ids,
            referenceTaskIds=lists_of_words,
            extensions=lists_of_words,
            **metadata,
        )
        self.artifact = record({"artifactId": ids, "parts": parts}, name=words, **metadata)
        status = record({"state": self.state}, message=self.message, timestamp=timestamps)
        self.task = record(
            {**self.tag("task"), "id": ids, "contextId": ids, "status": status},
            artifacts=st.lists(self.artifact, max_size=2),
            history=st.lists(self.message, max_size=2),
            **metadata,
        )
        update = {"taskId": ids, "contextId": ids}
        self.status_update = record(
            {**self.tag("status-update"), **update, "status": status, **self.final}, **metadata
        )
        self.artifact_update = record(
            {**self.tag("artifact-update"), **update, "artifact": self.artifact},
            append=st.booleans(),
            lastChunk=st.booleans(),
            **metadata,
        )
        self.objects = st.one_of(
            self.part,
            self.message,
            self.artifact,
            self.task,
            self.status_update,
            self.artifact_update,
        )
        self.requests = st.one_of(
            record({"jsonrpc": "2.0", "id": ids | st.integers(), "method": name, "params": params})
            for name, params in self.calls().items()
        )


class Old(Documents):
    file = record({"uri": words}, name=words, mimeType=words) | record({"bytes": encoded})
    part = st.one_of(
        record({"kind": "text", "text": st.text(max_size=6)}, **metadata),
        record({"kind": "data", "data": objects}, **metadata),
        record({"kind": "file", "file": file}, **metadata),
    )
    role = st.sampled_from(["user", "agent"])
    state = st.sampled_from(list(STATES))

    @property
    def final(self):
        return {"final": st.booleans()}

    def tag(self, kind):
        return {"kind": kind}

    def calls(self):
        auth = record({"schemes": st.lists(words, min_size=1, max_size=1)}, credentials=words)
        push = record({"url": words}, id=ids, token=words, authentication=auth)
        configuration = record(
            {"blocking": st.booleans()},
            historyLength=st.integers(1, 9),
            pushNotificationConfig=push,
        )
        send = record({"message": self.message}, configuration=configuration, **metadata)
        config = record({"id": ids, "pushNotificationConfigId": ids})
        return {
            "message/send": send,
            "message/stream": send,
            "tasks/get": record({"id": ids}, historyLength=st.integers(1, 9)),
            "tasks/cancel": record({"id": ids}, **metadata),
            "tasks/resubscribe": record({"id": ids}),
            "tasks/pushNotificationConfig/set": record(
                {"taskId": ids, "pushNotificationConfig": push}
            ),
            "tasks/pushNotificationConfig/get": config,
            "tasks/pushNotificationConfig/list": record({"id": ids}),
            "tasks/pushNotificationConfig/delete": config,
        }


class New(Documents):
    part = st.one_of(
        record({name: content}, mediaType=words, filename=words, **metadata)
        for name, content in {"text": words, "data": values, "url": words, "raw": encoded}.items()
    )
    role = st.sampled_from(["ROLE_USER", "ROLE_AGENT"])
    state = st.sampled_from(list(STATES.values()))

    @property
    def final(self):
        return {}

    def tag(self, kind):
        return {}

    def calls(self):
        auth = record({"scheme": words}, credentials=words)
        push = {"id": ids, "token": words, "authentication": auth}
        length = st.integers(0, 9)
        configuration = record(
            {},
            returnImmediately=st.just(True),
            historyLength=length,
            taskPushNotificationConfig=record({"url": words}, **push),
        )
        send = record(
            {"message": self.message}, configuration=configuration, tenant=ids, **metadata
        )
        config = record({"taskId": ids, "id": ids}, tenant=ids)
        return {
            "SendMessage": send,
            "SendStreamingMessage": send,
            "GetTask": record({"id": ids}, historyLength=length, tenant=ids),
            "CancelTask": record({"id": ids}, tenant=ids, **metadata),
            "SubscribeToTask": record({"id": ids}, tenant=ids),
            "CreateTaskPushNotificationConfig": record({"taskId": ids, "url": words}, **push),
            "GetTaskPushNotificationConfig": config,
            "ListTaskPushNotificationConfigs": record(
                {"taskId": ids}, pageSize=st.integers(1, 9), pageToken=ids
            ),
            "DeleteTaskPushNotificationConfig": config,
        }


old, new = Old(), New()
