"""The real SDKs, at their strictest, parse what we write."""

import json
import subprocess

import pytest
from hypothesis import given

from a2a_translator import downgrade, upgrade

from ..environments import NEW_SDK, OLD_SDK, STRICT_SDK, sdk_python
from .strategies import new, old, seeded
from .test_vectors import CASES

pytestmark = pytest.mark.filterwarnings("ignore::a2a_translator.LossWarning")

NEW_PARSER = """
import json, sys
from a2a.types import a2a_pb2
from google.protobuf.json_format import ParseDict
documents = json.load(sys.stdin)
for name, document in documents:
    ParseDict(document, getattr(a2a_pb2, name)())
print(len(documents))
"""
PROTO_PARSER = NEW_PARSER.replace("a2a.types", "a2a.grpc")
OLD_PARSER = """
import json, sys
from a2a import types
documents = json.load(sys.stdin)
for name, document in documents:
    parsed = getattr(types, name).model_validate(document)
    assert parsed.model_dump(mode="json", exclude_unset=True) == document, document
print(len(documents))
"""
CARDS = [case["input"] for case in CASES if "skills" in case["input"]]


def sample(strategy):
    drawn = []
    seeded(given(strategy)(lambda document: drawn.append(document)))()
    return drawn[::3]


def objects(documents):
    kinds = {
        "Task": documents.task,
        "TaskStatusUpdateEvent": documents.status_update,
        "TaskArtifactUpdateEvent": documents.artifact_update,
    }
    return [(name, each) for name, strategy in kinds.items() for each in sample(strategy)]


def parses(sdk, parser, documents):
    command = [sdk_python(sdk), "-c", parser]
    done = subprocess.run(command, input=json.dumps(documents), text=True, capture_output=True)
    assert done.stdout.strip() == str(len(documents)), done.stderr


@pytest.fixture(scope="module")
def upgraded():
    documents = [(name, upgrade(each)) for name, each in objects(old)]
    documents += [("AgentCard", upgrade(card)) for card in CARDS]
    names = {
        "SendStreamingMessage": "SendMessageRequest",
        "CreateTaskPushNotificationConfig": "TaskPushNotificationConfig",
    }
    for request in map(upgrade, sample(old.requests)):
        method = request["method"]
        documents.append((names.get(method, f"{method}Request"), request["params"]))
    return documents


@pytest.fixture(scope="module")
def new_objects():
    return objects(new) + [("AgentCard", card) for card in CARDS]


@pytest.mark.parametrize("sdk", [STRICT_SDK, NEW_SDK])
def test_1_x_parses_upgrades(sdk, upgraded):
    parses(sdk, NEW_PARSER, upgraded)


def test_0_3_parses_downgrades(new_objects):
    documents = new_objects + [("A2ARequest", request) for request in sample(new.requests)]
    parses(OLD_SDK, OLD_PARSER, [(name, downgrade(each)) for name, each in documents])


def test_0_3_parses_protojson(new_objects):
    documents = [(name, downgrade(each, protojson=True)) for name, each in new_objects]
    parses(OLD_SDK, PROTO_PARSER, documents)


SDK_OBJECTS = {
    OLD_SDK: """
from a2a.types import DataPart, Message, Part, Role
message = Message(message_id="m", role=Role.user, parts=[Part(DataPart(data={"n": 3, "x": None}))])
""",
    NEW_SDK: """
from a2a.helpers import new_data_part
from a2a.types import Message, Role
message = Message(message_id="m", role=Role.ROLE_USER, parts=[new_data_part({"n": 3, "x": None})])
""",
}


@pytest.mark.parametrize("sdk", SDK_OBJECTS)
def test_sdk_objects_are_documents(sdk):
    program = f"""{SDK_OBJECTS[sdk]}
from a2a_translator import assert_equivalent, downgrade
parts = [{{"data": {{"n": 3, "x": None}}}}]
assert_equivalent(message, {{"messageId": "m", "role": "ROLE_USER", "parts": parts}})
print(downgrade(message)["role"])
"""
    assert subprocess.check_output([sdk_python(sdk), "-c", program], text=True) == "user\n"
