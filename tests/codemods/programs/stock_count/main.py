"""Apply a stock count that arrived as structured data."""

import json

from a2a.types import DataPart, Message, Part, Role, TextPart
from a2a.utils import get_data_parts

count = Message(
    role=Role.user,
    message_id="count-1",
    metadata={"attempt": 1, "site": {"aisle": 12}},
    parts=[
        Part(root=TextPart(text="evening count", metadata={"lang": "en"})),
        Part(
            root=DataPart(
                data={"bins": [{"sku": "bolt", "n": 3}, {"sku": "nut", "n": 0}], "by": None}
            )
        ),
        Part(root=DataPart(data={})),
    ],
)

forms = [p.root.data for p in count.parts if isinstance(p.root, DataPart) and p.root.data]
print(len(forms), "form")
for row in forms[0].get("bins", []):
    print(f"{row['sku']:<5}{row['n']:02d} {'#' * row['n']}")

count.metadata["attempt"] += 1
count.metadata.setdefault("checked", True)
print(json.dumps(count.metadata, sort_keys=True))
print(isinstance(count.metadata["site"], dict), count.metadata.get("shift", "day"))
try:
    print(count.metadata["signature"])
except KeyError:
    print("unsigned")

get_data_parts(count.parts)[0]["by"] = "night crew"
print(count.parts[1].root.data["by"])
print([(p.root.metadata or {}).get("lang") for p in count.parts])
