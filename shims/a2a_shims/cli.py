"""The a2a-sidecar command."""

import json
import sys
from collections.abc import Callable
from typing import Any, Final, Literal, TypeVar, get_args, get_origin

import click
from pydantic import BaseModel, ValidationError
from pydantic.fields import FieldInfo

from a2a_shims.check.options import CheckOptions
from a2a_shims.sidecar.settings import SidecarSettings

M = TypeVar("M", bound=BaseModel)
Command = Callable[..., None]

ENVIRONMENT_PREFIX: Final = "A2A_SIDECAR_"
_FIRST: Final = ("upstream", "host", "port")
_ARGUMENT: Final = "url"


def flag(name: str) -> str:
    return name.upper() if name == _ARGUMENT else f"--{name.replace('_', '-')}"


def metavar(name: str, field: FieldInfo) -> str:
    for annotation in (field.annotation, *get_args(field.annotation)):
        if get_origin(annotation) is Literal:
            return f"[{'|'.join(get_args(annotation))}]"
    special = {"upstream": "URL", "sunset": "DATE", "phase": "[1|2|3]", "workers": "N"}
    special |= {"webhook_allow": "HOST_OR_CIDR", "trusted_proxy": "CIDR"}
    special |= {"header": "'NAME: VALUE'", "send": "TEXT", "timeout": "SECONDS"}
    special |= {"state_dir": "FOLDER", "upstream_timeout": "SECONDS"}
    special |= {"upstream_grpc": "HOST:PORT", "grpc_public_address": "HOST:PORT"}
    return special.get(name) or ("FILE" if "Path" in repr(field) else name.split("_")[-1].upper())


def described(field: FieldInfo) -> str:
    text = " ".join((field.description or "").split())
    default = field.default_factory is None and not field.is_required() and field.default
    return f"{text} Default: {default}." if default else text


def ordered_fields(model: type[BaseModel]) -> list[tuple[str, FieldInfo]]:
    return sorted(model.model_fields.items(), key=lambda item: item[0] not in _FIRST)


def options_of(model: type[BaseModel], *, variables: bool = True) -> Callable[[Command], Command]:
    """A flag, and perhaps an environment variable, for each setting."""

    def decorate(command: Command) -> Command:
        for name, field in reversed(ordered_fields(model)):
            if name == _ARGUMENT:
                command = click.argument(name)(command)
                continue
            command = click.option(
                flag(name),
                envvar=ENVIRONMENT_PREFIX + name.upper() if variables else None,
                metavar=metavar(name, field),
                multiple=get_origin(field.annotation) is tuple,
                required=field.is_required(),
                help=described(field),
            )(command)
        return command

    return decorate


def settings_from(model: type[M], given: dict[str, Any]) -> M:
    try:
        return model.model_validate({k: v for k, v in given.items() if v not in (None, ())})
    except ValidationError as invalid:
        problem = invalid.errors()[0]
        cause = problem["msg"].removeprefix("Value error, ")
        hint = flag(str(problem["loc"][0])) if problem["loc"] else None
        raise click.BadParameter(cause, param_hint=hint) from None


@click.group(epilog="Example:  a2a-sidecar serve --upstream http://127.0.0.1:9999")
@click.version_option(package_name="a2a-migrate")
def main() -> None:
    """Let callers of A2A 0.3 and 1.0 reach an agent of either version."""


@main.command(
    epilog=f"""Each option is also a variable: --public-url is {ENVIRONMENT_PREFIX}PUBLIC_URL.

\b
Example:
  a2a-sidecar serve --upstream http://127.0.0.1:9999 --port 8080"""
)
@options_of(SidecarSettings)
def serve(**given: Any) -> None:
    """Serve both versions in front of an agent."""
    settings = settings_from(SidecarSettings, given)
    from a2a_shims.keys import StateError
    from a2a_shims.sidecar import server

    try:
        server.serve(settings)
    except StateError as error:
        raise click.ClickException(str(error)) from None


@main.command(
    epilog="""The exit status is 0 when every required client works, 1 when some would fail, and
2 when the check could not tell.

\b
Examples:
  a2a-sidecar check localhost:9999
  a2a-sidecar check https://agent.example --require 1.0 --json"""
)
@options_of(CheckOptions, variables=False)
@click.option("--json", "as_json", is_flag=True, help="Prints the report as JSON.")
def check(as_json: bool, **given: Any) -> None:
    """Say what an agent speaks, and which stock clients would fail on it.

    It reads the card and asks for a task that does not exist, only at the origin of URL.
    """
    options = settings_from(CheckOptions, given)
    from a2a_shims.check import run, terminal

    report = run.check(options)
    click.echo(json.dumps(report.model_dump(), indent=2) if as_json else terminal.render(report))
    sys.exit(report.exit_status)


@main.command(epilog="Example:  a2a-sidecar demo")
def demo() -> None:
    """Show the sidecar translating for a small built-in 0.3 agent."""
    from a2a_shims.demo import tour

    tour.run()
