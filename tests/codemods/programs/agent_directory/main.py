"""A directory of agents, loaded from cards on disk."""

import json
import pathlib
from collections import defaultdict

from a2a.types import AgentCard


class Directory:
    def __init__(self, entries):
        self.cards = {entry["name"]: AgentCard(**entry) for entry in entries}

    def by_tag(self):
        index = defaultdict(list)
        for card in self.cards.values():
            for tag in {tag for skill in card.skills for tag in skill.tags}:
                index[tag].append(card.name)
        return sorted(index.items())

    def endpoints(self, name):
        card = self.cards[name]
        extra = {i.transport: i.url for i in card.additional_interfaces or []}
        return {card.preferred_transport: card.url} | extra


directory = Directory(json.loads((pathlib.Path(__file__).parent / "agents.json").read_text()))
print(directory.by_tag())
for name, card in directory.cards.items():
    owner = card.provider.organization if card.provider else "unknown owner"
    print(name, owner, directory.endpoints(name))
    print(
        "  address:", getattr(card, "url", "none"), "| streams:", bool(card.capabilities.streaming)
    )
    print("  sign-in:", [s.root.type for s in (card.security_schemes or {}).values()])
