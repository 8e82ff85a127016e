"""What the user asked a check to do."""

import re
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, FilePath, model_validator
from typing_extensions import Self

from a2a_shims.settings import Url


def _header(typed: str) -> str:
    if not re.fullmatch(r"[\w.-]+:[\t -~]*", typed, re.ASCII):
        raise ValueError("expected a name, a colon and a value: 'Authorization: Bearer TOKEN'")
    return typed


class CheckOptions(BaseModel):
    model_config = ConfigDict(
        frozen=True, extra="forbid", use_attribute_docstrings=True, hide_input_in_errors=True
    )

    url: Url
    require: tuple[Literal["0.3", "1.0"], ...] = ()
    """Only the clients of this version must work. Without it, all must."""
    header: tuple[Annotated[str, AfterValidator(_header)], ...] = Field(default=(), repr=False)
    """A header for every request, such as 'Authorization: Bearer TOKEN'. Can be repeated."""
    ca: FilePath | None = None
    """A PEM file of the authorities that the agent's certificate must come from."""
    cert: FilePath | None = None
    """A PEM client certificate to show to the agent."""
    key: FilePath | None = None
    """Its private key, if that is in a file of its own."""
    send: str | None = None
    """Also sends this text as a message, which the agent will act on."""
    timeout: Annotated[float, Field(gt=0)] = 30
    """How many seconds the whole check may take."""

    @model_validator(mode="after")
    def _has_a_certificate_for_its_key(self) -> Self:
        if self.key and not self.cert:
            raise ValueError("--key needs --cert")
        return self

    @property
    def tls_files(self) -> dict[str, Path]:
        return self.model_dump(include={"ca", "cert", "key"}, exclude_none=True)
