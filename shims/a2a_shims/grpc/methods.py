"""The methods of the two services, from the protos that a2a-sdk 1.x publishes."""

from typing import Final, NamedTuple

from a2a.compat.v0_3 import a2a_v0_3_pb2
from a2a.types import a2a_pb2
from google.protobuf.message import Message
from google.protobuf.message_factory import GetMessageClass

from a2a_translator.vocabulary import OPERATIONS, Operation, Version


class Method(NamedTuple):
    version: Version
    operation: Operation
    service: str
    name: str
    request: type[Message]
    reply: type[Message]

    @property
    def path(self) -> str:
        return f"/{self.service}/{self.name}"


def _method(version: Version, operation: Operation, name: str) -> Method:
    proto = a2a_pb2 if version == "1.0" else a2a_v0_3_pb2
    service = proto.DESCRIPTOR.services_by_name["A2AService"]
    described = service.methods_by_name[name]
    request, reply = GetMessageClass(described.input_type), GetMessageClass(described.output_type)
    return Method(version, operation, service.full_name, name, request, reply)


METHODS: Final[dict[Version, dict[Operation, Method]]] = {
    "1.0": {op: _method("1.0", op, op.name) for op in OPERATIONS},
    "0.3": {op: _method("0.3", op, op.old_grpc_name) for op in OPERATIONS if op.old_grpc_name},
}
