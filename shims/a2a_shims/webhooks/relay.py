"""Gives the agent a relay URL for each webhook of the other version, and hides it from callers."""

import functools
import re
import secrets
from typing import TYPE_CHECKING, Final

from a2a_shims.keys import Keys
from a2a_shims.listing.index import TaskIndex
from a2a_shims.session import Session
from a2a_shims.settings import Settings
from a2a_shims.webhooks.tickets import RELAY_PATH, RELAY_URL, Seal, Ticket
from a2a_translator import vocabulary as words
from a2a_translator.faults import Fault
from a2a_translator.jsontext import encode
from a2a_translator.params import PushConfig, SendParams

if TYPE_CHECKING:
    from a2a_shims.webhooks.guard import Guard

_CONTROL: Final = re.compile(r"[\x00-\x1f\x7f]")


class Relay:
    def __init__(self, settings: Settings, keys: Keys, index: TaskIndex) -> None:
        self.seal = Seal(keys)
        self._settings = settings
        self._index = index

    @functools.cached_property
    def guard(self) -> "Guard":
        from a2a_shims.webhooks.guard import Guard  # Loads aiohttp, which many users never need.

        return Guard(self._settings.webhook_allow)

    def divert_inline(self, session: Session, send: SendParams) -> Ticket | None:
        config = send.configuration and send.configuration.task_push_notification_config
        return self.divert(session, config, send.message.task_id) if config else None

    def divert(self, session: Session, config: PushConfig, task_id: str | None) -> Ticket | None:
        """Points the config at the relay, if the agent would post in the wrong version."""
        call, request, settings = session.call, session.call.request, self._settings
        profile = session.profile
        if call.version == session.link.version:
            return None
        base = settings.relay_url or settings.public_url or request.local_base
        if not base:
            message = f"This agent posts webhooks in A2A {session.link.version}, and no relay_url "
            raise Fault(words.PUSH_NOT_SUPPORTED, message + "is set to translate them.")
        ticket = Ticket(config.url or "", call.version, secrets.token_hex(16), profile.prefix)
        ticket.task_id, ticket.tenant, ticket.token = task_id or None, session.tenant, config.token
        if (auth := config.authentication) and auth.credentials:
            ticket.authorization = f"{auth.scheme or 'Bearer'} {auth.credentials}"
        if call.version == "0.3":
            ticket.headers = profile.credentials.headers(request)
            ticket.query = profile.credentials.query(request)
        try:
            self.guard.check(ticket.url)
            if _CONTROL.search(f"{ticket.token}{ticket.authorization}"):
                raise ValueError("A webhook's token and credentials must fit in a header.")
        except ValueError as error:
            raise Fault(words.INVALID_PARAMS, str(error)) from None
        config.url = base + self.seal.path(ticket)
        return ticket

    async def bind(self, ticket: Ticket, task_id: str) -> bool:
        """Whether the ticket is for this task. One older than its task takes the first seen."""
        if ticket.task_id:
            return ticket.task_id == task_id
        return await self._index.bind(ticket.nonce, task_id) == task_id

    def reveal(self, config: PushConfig) -> PushConfig:
        if match := RELAY_URL.fullmatch(config.url or ""):
            config.url = self._callers_url(match)
        return config

    def reveal_in(self, text: bytes) -> bytes:
        """The same for a reply that is otherwise passed on as it is."""
        if RELAY_PATH.encode() not in text:
            return text
        return RELAY_URL.sub(
            lambda match: encode(self._callers_url(match))[1:-1].decode(),
            text.decode(errors="replace"),
        ).encode()

    def _callers_url(self, match: re.Match[str]) -> str:
        ticket = self.seal.open(match[1])
        return ticket.url if ticket else match[0]
