import plugin

print("a2a output:", "on" if plugin.HAVE_A2A else "off")
if plugin.HAVE_A2A:
    for body in ("sales are up", {"growth": 12}):
        artifact = plugin.publish("Q3", body)
        note = plugin.cover_note(artifact, "finance")
        content = note.parts[0].root
        shown = plugin.shout(content) if content.kind == "text" else content.data
        print(artifact.name, artifact.description, note.context_id, note.task_id, shown, sep=" / ")
