"""The four calls on push notification configs, with the ids that each version expects."""

from a2a_shims.session import Session, bad_page_token
from a2a_translator import vocabulary as words
from a2a_translator.faults import Fault
from a2a_translator.params import PushConfig, PushConfigPage, PushParams


async def create(session: Session, config: PushConfig) -> PushConfig:
    config.id = config.id or config.task_id
    stored = await session.ask(words.CREATE_PUSH, config)
    assert isinstance(stored, PushConfig)
    stored.id, stored.task_id = stored.id or config.id, config.task_id
    return stored


async def get(session: Session, params: PushParams) -> PushConfig:
    """Python's 0.3 SDK answers with the first config whichever is asked for."""
    any_will_do = session.call.version == "0.3" and params.id in (None, "default")
    wanted = params.id = params.id or params.task_id
    try:
        config = await session.ask(words.GET_PUSH, params)
        assert isinstance(config, PushConfig)
        if any_will_do or (config.id or params.task_id) == wanted:
            return _completed(config, params)
    except Fault as fault:
        # 0.3 SDKs call a missing config an internal error.
        if fault.kind is not words.INTERNAL and not any_will_do:
            raise
    try:
        configs = await _every(session, params)
    except Fault as fault:
        if fault.kind not in (words.INTERNAL, words.UNSUPPORTED):
            raise
        await session.get_task(params.task_id)  # Fails in its turn if the agent is down.
        configs = []
    for config_id in (wanted, params.task_id, None) if any_will_do else (wanted,):
        if found := next((c for c in configs if config_id in (c.id, None)), None):
            return found
    raise Fault(words.TASK_NOT_FOUND, "The agent gave no push notification config with that id.")


async def page(session: Session, params: PushParams) -> PushConfigPage:
    if session.call.version == session.link.version == "1.0":
        listed = await session.ask(words.LIST_PUSH, params)
        assert isinstance(listed, PushConfigPage)
        return listed
    token = params.page_token or "0"
    if not (token.isascii() and token.isdecimal() and len(token) < 10):
        raise bad_page_token()
    configs = await _every(session, params)
    start = int(token)
    end = start + (params.page_size or len(configs))
    return PushConfigPage(configs[start:end], str(end) if end < len(configs) else None)


async def _every(session: Session, params: PushParams) -> list[PushConfig]:
    configs: list[PushConfig] = []
    request = PushParams(params.task_id, tenant=params.tenant, metadata=params.metadata)
    while True:
        listed = await session.ask(words.LIST_PUSH, request)
        assert isinstance(listed, PushConfigPage)
        configs += (_completed(config, params) for config in listed.configs or ())
        if not listed.configs or listed.next_page_token in (None, "", request.page_token):
            return configs
        request.page_token = listed.next_page_token


def _completed(config: PushConfig, params: PushParams) -> PushConfig:
    config.task_id = params.task_id
    config.id = config.id or params.task_id
    return config
