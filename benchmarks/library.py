"""The library beside a2a-sdk 1.4.1's conversions."""

import json
import time
import timeit

from a2a.compat.v0_3 import a2a_v0_3_pb2, conversions, proto_utils, types
from a2a.types import Task
from google.protobuf import json_format

from a2a_translator import downgrade, upgrade

from . import documents
from .report import duration, ratio, row, table


def sdk_upgrade(text):
    task = conversions.to_core_task(types.Task.model_validate_json(text))
    return json.dumps(json_format.MessageToDict(task)).encode()


def sdk_downgrade(text):
    task = conversions.to_compat_task(json_format.Parse(text, Task()))
    return task.model_dump_json(by_alias=True, exclude_none=True).encode()


def sdk_upgrade_dict(document):
    return json_format.MessageToDict(conversions.to_core_task(types.Task.model_validate(document)))


def sdk_downgrade_dict(document):
    task = conversions.to_compat_task(json_format.ParseDict(document, Task()))
    return task.model_dump(mode="json", by_alias=True, exclude_none=True)


def sdk_upgrade_rest(text):
    old = proto_utils.FromProto.task(json_format.Parse(text, a2a_v0_3_pb2.Task()))
    return json.dumps(json_format.MessageToDict(conversions.to_core_task(old))).encode()


def sdk_downgrade_rest(text):
    old = proto_utils.ToProto.task(conversions.to_compat_task(json_format.Parse(text, Task())))
    return json.dumps(json_format.MessageToDict(old)).encode()


def downgrade_to_rest(text):
    return downgrade(text, protojson=True)


def cpu_seconds(document, *functions):
    """The best of several rounds, taken in turn so that noise falls on each function alike."""
    timers = [timeit.Timer(lambda f=f: f(document), timer=time.process_time) for f in functions]
    counts = [max(1, int(0.03 / max(min(timer.repeat(3, 1)), 1e-6))) for timer in timers]
    rounds = [[t.timeit(n) / n for t, n in zip(timers, counts, strict=True)] for _ in range(15)]
    return [min(times) for times in zip(*rounds, strict=True)]


def compare(name, document, ours, sdk):
    our_time, sdk_time = cpu_seconds(document, ours, sdk)
    call = ours.__name__.partition("_")[0]
    row(name, call, duration(our_time), duration(sdk_time), ratio(sdk_time, our_time))


def main():
    table("Library, CPU a document", "Input", "Call", "Ours", "a2a-sdk", "Ratio")
    tasks = {
        "1 kB task": documents.task(),
        "200 turns": documents.task(200),
        "5 MB file": documents.task(part=documents.file_part(5_000_000)),
        "2,000 rows of data": documents.task(part=documents.data_part(2000)),
    }
    for name, task in tasks.items():
        old = documents.encoded(task)
        compare(name, old, upgrade, sdk_upgrade)
        compare(name, upgrade(old), downgrade, sdk_downgrade)
    for name in ("1 kB task", "200 turns"):
        compare(f"{name}, as a dict", tasks[name], upgrade, sdk_upgrade_dict)
        compare(f"{name}, as a dict", upgrade(tasks[name]), downgrade, sdk_downgrade_dict)
    for name in ("1 kB task", "200 turns"):
        new = upgrade(documents.encoded(tasks[name]))
        name = f"{name}, 0.3 REST form"
        compare(name, downgrade(new, protojson=True), upgrade, sdk_upgrade_rest)
        compare(name, new, downgrade_to_rest, sdk_downgrade_rest)
