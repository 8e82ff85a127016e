from collections.abc import Callable, Mapping
from enum import Enum
from typing import Annotated, Any, get_args

from a2a.types import Role, TaskState
from pydantic import PlainSerializer, PlainValidator
from pydantic_core import core_schema

STATE_TEXT = {
    TaskState.TASK_STATE_SUBMITTED: "submitted",
    TaskState.TASK_STATE_WORKING: "working",
    TaskState.TASK_STATE_INPUT_REQUIRED: "input-required",
    TaskState.TASK_STATE_COMPLETED: "completed",
    TaskState.TASK_STATE_CANCELED: "canceled",
    TaskState.TASK_STATE_FAILED: "failed",
    TaskState.TASK_STATE_REJECTED: "rejected",
    TaskState.TASK_STATE_AUTH_REQUIRED: "auth-required",
    TaskState.TASK_STATE_UNSPECIFIED: "unknown",
}

ROLE_TEXT = {Role.ROLE_AGENT: "agent", Role.ROLE_USER: "user"}

STATES_BY_NAME = {text.replace("-", "_"): state for state, text in STATE_TEXT.items()}

STATES_BY_TEXT = {text: state for state, text in STATE_TEXT.items()}

ROLES_BY_NAME = {text: role for role, text in ROLE_TEXT.items()}

FINAL_STATES = frozenset(
    {
        TaskState.TASK_STATE_COMPLETED,
        TaskState.TASK_STATE_CANCELED,
        TaskState.TASK_STATE_FAILED,
        TaskState.TASK_STATE_REJECTED,
        TaskState.TASK_STATE_INPUT_REQUIRED,
    }
)


def state_text(state: Any) -> Any:
    """A state as text such as "input-required". Anything else is returned as it is."""
    return next((text for each, text in STATE_TEXT.items() if each == state), state)


def role_text(role: Any) -> Any:
    """A role as "user" or "agent". Anything else is returned as it is."""
    return next((text for each, text in ROLE_TEXT.items() if each == role), role)


# Enums like 0.3's print as those did, which depends on how they are printed and on the Python.
_SHOWN_STATES: Any = Enum(  # type: ignore[misc]
    "TaskState", {name: STATE_TEXT[state] for name, state in STATES_BY_NAME.items()}, type=str
)
_SHOWN_ROLES: Any = Enum("Role", {name: name for name in ROLES_BY_NAME}, type=str)  # type: ignore[misc]


def shown_state(state: Any) -> Any:
    """A state that prints as a name such as TaskState.input_required, and not as a number."""
    return _SHOWN_STATES(STATE_TEXT[state]) if state in STATE_TEXT else state


def shown_role(role: Any) -> Any:
    """A role that prints as a name such as Role.user, and not as a number."""
    return _SHOWN_ROLES(ROLE_TEXT[role]) if role in ROLE_TEXT else role


def parse_state(value: Any) -> TaskState:
    """The state for text such as "input-required", or the given state itself."""
    for state, text in STATE_TEXT.items():
        if value in (state, text):
            return state
    raise ValueError(f"{value!r} is not a valid TaskState")


def parse_role(value: Any) -> Role:
    """The role for "user" or "agent", or the given role itself."""
    for role, text in ROLE_TEXT.items():
        if value in (role, text):
            return role
    raise ValueError(f"{value!r} is not a valid Role")


# A state in a pydantic model, which is read and written as its text.
StateField = Annotated[
    int, PlainValidator(parse_state, _SHOWN_STATES), PlainSerializer(shown_state, _SHOWN_STATES)
]
# A role in a pydantic model, which is read and written as its text.
RoleField = Annotated[
    int, PlainValidator(parse_role, _SHOWN_ROLES), PlainSerializer(shown_role, _SHOWN_ROLES)
]


class _TextLiteral:
    def __init__(self, members: Mapping[str, int], shown: Callable[[Any], Any]) -> None:
        self.members = members
        self.shown = shown

    def __get_pydantic_core_schema__(self, source: Any, handler: Any) -> Any:
        choices = get_args(getattr(source, "__value__", source))
        texts = core_schema.literal_schema([self.shown(choice) for choice in choices])

        def validate(value: Any, check: Callable[[Any], Any]) -> Any:
            text = check(self.shown(value) if type(value) is int else value)
            return self.members.get(text, text)

        dump = core_schema.plain_serializer_function_ser_schema(self.shown, return_schema=texts)
        return core_schema.no_info_wrap_validator_function(validate, texts, serialization=dump)


# Makes pydantic read, write and describe a Literal of states as their text.
STATE_AS_TEXT = _TextLiteral(STATES_BY_TEXT, shown_state)
# Makes pydantic read, write and describe a Literal of roles as their text.
ROLE_AS_TEXT = _TextLiteral(ROLES_BY_NAME, shown_role)
