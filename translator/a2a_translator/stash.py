"""What only one version can say travels in `metadata`, the one place that every SDK keeps."""

from typing import Final

import msgspec
from msgspec import Raw, Struct
from msgspec.structs import replace

from a2a_translator.jsontext import ABSENT, Members, check_values, encode

KEY: Final = "a2a-migrate"
# The official SDKs mark `data: {value: X}` with this when X is not an object.
DATA_MARKER: Final = "data_part_compat"
TRUE: Final = Raw(b"true")


class Stash(Struct, rename="camel", omit_defaults=True, forbid_unknown_fields=True, frozen=True):
    media_type: str | None = None
    filename: str | None = None
    role: str | None = None
    reference_task_ids: list[str] | None = None
    final: bool | None = None
    tenant: str | None = None
    history_length: int | None = None
    page_size: int | None = None
    page_token: str | None = None
    displaced: Raw = ABSENT
    """What the user had under the same key."""


NOTHING: Final = Stash()


def put(metadata: Members | None, stash: Stash) -> Members | None:
    if stash == NOTHING:
        return metadata
    metadata = metadata or {}
    return {**metadata, KEY: Raw(encode(replace(stash, displaced=metadata.get(KEY, ABSENT))))}


def take(metadata: Members, *fields: str) -> tuple[Members | None, Stash]:
    """Checks the user's metadata, and splits off a stash that holds nothing but these fields."""
    check_values(metadata)
    if KEY not in metadata:
        return metadata, NOTHING
    try:
        stash = msgspec.json.decode(metadata[KEY], type=Stash)
    except msgspec.ValidationError:
        return metadata, NOTHING
    held = {name for name in Stash.__struct_fields__ if getattr(stash, name) is not None}
    held.remove("displaced")
    if not held or not held.issubset(fields):
        return metadata, NOTHING
    if stash.displaced is not ABSENT:
        return {**metadata, KEY: stash.displaced}, stash
    return without(metadata, KEY), stash


def without(metadata: Members, key: str) -> Members | None:
    return {name: value for name, value in metadata.items() if name != key} or None
