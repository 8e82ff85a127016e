"""Lets through only as much of the agent's card as a trusted key has signed."""

import functools
import itertools
import logging
from collections.abc import Iterable, Iterator, Set
from pathlib import Path
from typing import Final

import msgspec

from a2a_shims.signing.keys import TrustedKey
from a2a_shims.signing.payloads import payloads, read
from a2a_translator import vocabulary as words
from a2a_translator.card import Card, Signature, Skill
from a2a_translator.faults import Fault
from a2a_translator.jsontext import decode, encode
from a2a_translator.writers.cards import Json, kind_card, v1_card

log: Final = logging.getLogger(__name__)

_MAX_SIGNATURES: Final = 32
_OLD_VERSIONS: Final = ("0.3.0", "0.3", "0.2.6", "0.2.5")


class Verifier:
    def __init__(self, key_files: Iterable[Path]) -> None:
        self._keys = [TrustedKey(path) for path in key_files]
        self._remembered = functools.lru_cache(maxsize=64)(self._verify)

    def verified(self, card: Card, text: bytes | None) -> Card:
        """`text` is the card as the agent wrote it, where that is still at hand."""
        return self._remembered(encode(card), text)

    def _verify(self, parsed: bytes, text: bytes | None) -> Card:
        card = msgspec.json.decode(parsed, type=Card)
        if not card.signatures:
            raise _refusal("it is not signed", "Sign it, or start without --trusted-key.")
        try:
            for document in [decode(text, "$")] if text else _likely_spellings(card):
                for payload in payloads(document):
                    if self._is_signed(payload.text, card.signatures):
                        return _completed(read(payload.covered), card)
        except ValueError as error:
            raise _refusal(str(error), "Correct the card and sign it again.") from None
        advice = "Check --trusted-key, and that nothing changes the card after it is signed."
        raise _refusal("no trusted key has signed it", advice)

    def _is_signed(self, payload: bytes, signatures: list[Signature]) -> bool:
        pairs = itertools.product(self._keys, signatures[:_MAX_SIGNATURES])
        return any(key.made(signature, payload) for key, signature in pairs)


def _refusal(cause: str, advice: str) -> Fault:
    message = f"The agent's card is refused: {cause}."
    log.error("%s %s", message, advice)
    return Fault(words.BAD_AGENT_RESPONSE, message)


def _likely_spellings(card: Card) -> Iterator[Json]:
    """A parsed card no longer tells how its interfaces were written."""
    new = v1_card(card, "$", [])
    for patched in ((), ("0.3",), ("1.0",), ("0.3", "1.0")):
        interfaces = [
            i | {"protocolVersion": f"{i['protocolVersion']}.0"}
            if i["protocolVersion"] in patched
            else i
            for i in new["supportedInterfaces"]
        ]
        yield new | {"supportedInterfaces": interfaces}
    old = kind_card(card, "$", [])
    main = {"url": old["url"], "transport": old["preferredTransport"]}
    others = old.get("additionalInterfaces", [])
    for version, listed in itertools.product(_OLD_VERSIONS, (others, [main, *others])):
        yield old | {"protocolVersion": version, "additionalInterfaces": listed}


def _completed(covered: Card, received: Card) -> Card:
    signed = (covered.security_schemes or {}).keys()
    if unsigned := (received.security_schemes or {}).keys() - signed:
        log.warning(
            "The security schemes %s are not served, because the agent's signature leaves them "
            "out. Give each a description, and in JavaScript sign AgentCard.toJSON(card).",
            sorted(unsigned),
        )

    _restore_requirements(covered, received, signed)
    skills = {(skill.id, skill.name): skill for skill in received.skills or ()}
    for skill in covered.skills or ():
        if stated := skills.get((skill.id, skill.name)):
            _restore_requirements(skill, stated, signed)
    return covered


def _restore_requirements(covered: Card | Skill, received: Card | Skill, signed: Set[str]) -> None:
    """No SDK signs a requirement without scopes, yet callers need it to send credentials at all.

    So such a requirement is kept if the scheme that it names is signed.
    """
    if covered.security == received.security:
        return
    requirements = (
        {name: scopes for name, scopes in stated.items() if any(scopes) or name in signed}
        for stated in received.security or ()
    )
    covered.security = [requirement for requirement in requirements if requirement] or None
