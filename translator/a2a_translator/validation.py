"""Checks a document strictly against one version's schema."""

from a2a_translator import jsontext
from a2a_translator.api import operation_named, plain
from a2a_translator.report import check_version
from a2a_translator.shapes import Shape, bare_shape, envelope_shape, is_envelope
from a2a_translator.vocabulary import LIST_PUSH, Version


def validate(document: object, version: Version, *, method: str | None = None) -> None:
    """Raises TranslationError unless the document is written as `version` specifies.

    For 0.3 that is the form with `kind` members. `method` says what a response answers.
    """
    from a2a_translator import schemas  # Loads pydantic, which translating does not need.

    check_version(version)
    value, operation = plain(document), operation_named(method)
    if isinstance(value, list):
        schemas.check(value, version, Shape("result", operation or LIST_PUSH), enveloped=False)
        return
    found = jsontext.members(jsontext.encode(value), "$")
    enveloped = is_envelope(found)
    if enveloped:
        shape = envelope_shape(found, operation, "0.3")
    else:
        shape = bare_shape(found, operation, "1.0", "$")
    schemas.check(value, version, shape, enveloped=enveloped)
