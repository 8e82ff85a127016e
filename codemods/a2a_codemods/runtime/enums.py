from typing import Any

from a2a.types import Role, TaskState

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
    return STATE_TEXT.get(state, state)


def role_text(role: Any) -> Any:
    """A role as "user" or "agent". Anything else is returned as it is."""
    return ROLE_TEXT.get(role, role)


def state_label(state: Any) -> Any:
    """A state as it prints, such as "TaskState.input_required"."""
    return f"TaskState.{STATE_TEXT[state].replace('-', '_')}" if state in STATE_TEXT else state


def role_label(role: Any) -> Any:
    """A role as it prints, such as "Role.user"."""
    return f"Role.{ROLE_TEXT[role]}" if role in ROLE_TEXT else role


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
