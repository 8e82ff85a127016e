"""Refuse task transitions that make no sense."""

from dataclasses import dataclass, field

from a2a.types import TaskState

ALLOWED: dict[TaskState, list[TaskState]] = {
    TaskState.submitted: [TaskState.working, TaskState.rejected],
    TaskState.working: [TaskState.input_required, TaskState.completed],
    TaskState.input_required: [TaskState.working],
}


@dataclass
class Job:
    state: TaskState = TaskState.submitted
    trail: list[TaskState] = field(default_factory=list)

    def move(self, target: TaskState) -> None:
        if target not in ALLOWED.get(self.state, []):
            choices = ", ".join(s.value for s in ALLOWED.get(self.state, [])) or "none"
            raise ValueError(f"{self.state.value} -> {target.value} (allowed: {choices})")
        self.trail.append(self.state)
        self.state = target


def main() -> None:
    job = Job()
    for command in ("working", "input_required", "completed", "napping", "working", "completed", "failed"):
        try:
            job.move(TaskState[command])
        except KeyError:
            print("no such state:", command)
        except ValueError as error:
            print("refused:", error)
    print(" > ".join(state.name.replace("_", " ").title() for state in job.trail))
    print("visited:", [state.value for state in sorted(set(job.trail))])
    print(f"now {job.state}")


if __name__ == "__main__":
    main()
