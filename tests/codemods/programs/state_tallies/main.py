"""Tally and look up states in each of the usual ways."""

from collections import Counter, defaultdict

from a2a.types import Role, Task, TaskState, TaskStatus


def main() -> None:
    names = ("working", "failed", "working", "input_required")
    tasks = [Task(id=str(n), context_id="c", status=TaskStatus(state=getattr(TaskState, name))) for n, name in enumerate(names)]
    counted, updated, grouped, listed = Counter(), Counter(), defaultdict(list), {}
    nested = defaultdict(Counter)
    deep = defaultdict(lambda: defaultdict(int))
    for task in tasks:
        counted[task.status.state] += 1
        updated.update([task.status.state])
        grouped[task.status.state].append(task)
        listed.setdefault(task.status.state, []).append(task.id)
        nested[task.context_id][task.status.state] += 1
        deep[task.context_id][task.status.state] += 1
    print([(state.value, n) for state, n in counted.most_common()], counted["working"])
    print([state.name for state in updated])
    print({state.value: [t.status.state.name for t in group] for state, group in grouped.items()})
    print([state.value for state in sorted(listed)])
    print([state.value for state in nested["c"]], [state.value for state in deep["c"]])
    print([state.value for state in dict.fromkeys(t.status.state for t in tasks)])
    print([role.value for role in dict(zip(Role, "ab", strict=True))])
    for name in ("auth_required", "napping"):
        found = getattr(TaskState, name, TaskState.unknown)
        print(found.value, hasattr(TaskState, name), name in TaskState.__members__)
    print([(name, role.value) for name, role in Role.__members__.items()], Role[names[0][:0] + "user"].value)


if __name__ == "__main__":
    main()
