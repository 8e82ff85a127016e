"""Signs and verifies with the installed a2a-sdk."""

import importlib.metadata
import json
import sys

from a2a.types import AgentCard
from a2a.utils import signing
from google.protobuf.json_format import ParseDict

if importlib.metadata.version("a2a-sdk").startswith("0."):
    from a2a.grpc import a2a_pb2
    from a2a.utils.proto_utils import FromProto

    build = receive = AgentCard.model_validate

    def publish(card):
        return card.model_dump(mode="json", exclude_none=True, by_alias=True)

    def receive_grpc(card):
        return FromProto.agent_card(ParseDict(card, a2a_pb2.AgentCard()))

else:
    from a2a.client.card_resolver import parse_agent_card as receive
    from a2a.server.request_handlers.response_helpers import agent_card_to_dict as publish

    def build(card):
        return ParseDict(card, AgentCard())

    receive_grpc = build


def run(op, card, key, alg, form):
    if op == "sign":
        header = {"alg": alg, "kid": "agent", "typ": "JOSE"}
        return publish(signing.create_agent_card_signer(key, header)(build(card)))
    verify = signing.create_signature_verifier(lambda _kid, _jku: key, [alg])
    return verify(receive_grpc(card) if form == "grpc" else receive(card))


for line in sys.stdin:
    try:
        answer = {"card": run(**json.loads(line))}
    except signing.SignatureVerificationError as error:
        answer = {"error": str(error)}
    print(json.dumps(answer), flush=True)
