"""Signs a card once for each way in which its callers would check it."""

import functools
from pathlib import Path

from a2a_shims.signing.keys import SigningKey
from a2a_shims.signing.payloads import old_grpc_payload, payloads
from a2a_translator import vocabulary as words
from a2a_translator.faults import Fault
from a2a_translator.jsontext import decode, encode


class Signer:
    def __init__(self, key_file: Path, key_id: str | None) -> None:
        self._key = SigningKey(key_file, key_id)
        self.signed = functools.lru_cache(maxsize=64)(self._signed)

    def _signed(self, text: bytes, for_old_grpc: bool) -> bytes:
        """`text` is the finished card: any later change would break the signatures."""
        try:
            document = decode(text, "$")
            wanted = [*payloads(document)]
            if for_old_grpc:
                wanted.append(old_grpc_payload(document))
        except ValueError as error:
            message = f"The agent's card cannot be signed: {error}"
            raise Fault(words.BAD_AGENT_RESPONSE, message) from None
        distinct = dict.fromkeys(payload.text for payload in wanted)
        return encode(document | {"signatures": [*map(self._key.sign, distinct)]})
