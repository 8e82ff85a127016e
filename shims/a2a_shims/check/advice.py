"""What to do about each thing that a check can find."""

import shlex
from typing import Final
from urllib.parse import urlsplit

from a2a_shims.check.options import CheckOptions
from a2a_shims.check.report import Step
from a2a_shims.sidecar.settings import SidecarSettings
from a2a_translator.vocabulary import CARD_PATH

CREDENTIALS: Final = Step(advice="Give credentials with --header 'Authorization: Bearer TOKEN'.")
PUBLISH: Final = Step(advice=f"Publish a valid Agent Card at {CARD_PATH}.")
SEND: Final = Step(advice="Add --send TEXT to try a real message, which the agent will act on.")
FINISHED: Final = Step(advice="If 0.3 is switched off on purpose, add --require 1.0.")
ADDRESS: Final = Step(
    advice="Check that the agent is running, and the URL's scheme, port and path."
)
AUTHORITY: Final = Step(advice="If its certificate is from a private authority, add --ca FILE.")
CERTIFICATE: Final = Step(advice="If it wants a client certificate, add --cert FILE --key FILE.")
PEM: Final = Step(advice="Give PEM files, and with --cert its own key, without a password.")
PATIENCE: Final = Step(advice="If the agent is only slow, raise --timeout.")


def sidecar(options: CheckOptions) -> Step:
    command = ["a2a-sidecar", "serve", "--upstream", options.url]
    port = SidecarSettings.model_fields["port"].default
    if urlsplit(options.url).port == port:
        command += ["--port", str(port + 1)]
    for name, path in options.tls_files.items():
        command += [f"--upstream-{name}", str(path)]
    advice = "Put a sidecar in front of the agent, and give callers the sidecar's address:"
    return Step(advice=advice, command=shlex.join(command))


def check_instead(url: str, advice: str) -> Step:
    return Step(advice=advice, command=shlex.join(["a2a-sidecar", "check", url]))
