"""Translates A2A documents between protocol versions 0.3 and 1.0."""

from a2a_translator.api import detect_version, downgrade, upgrade
from a2a_translator.equivalence import assert_equivalent
from a2a_translator.report import Loss, LossWarning, TranslationError
from a2a_translator.routes import translate_headers, translate_route
from a2a_translator.validation import validate

__all__ = [
    "Loss",
    "LossWarning",
    "TranslationError",
    "assert_equivalent",
    "detect_version",
    "downgrade",
    "translate_headers",
    "translate_route",
    "upgrade",
    "validate",
]
