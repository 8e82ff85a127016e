"""Get text out of whatever an agent handed back."""


def part_text(part):
    inner = part.root if hasattr(part, "root") else part
    if hasattr(inner, "text"):
        return inner.text
    if getattr(inner, "kind", None) == "data":
        return "<data>"
    return "<other>"


def result_text(result):
    if hasattr(result, "artifacts") and result.artifacts:
        return " ".join(part_text(p) for a in result.artifacts for p in a.parts)
    if hasattr(result, "parts"):
        return " ".join(part_text(p) for p in result.parts)
    note = getattr(result.status, "message", None)
    return result_text(note) if note is not None else "(silent)"
