def headline(ticket):
    last = ticket.status.message
    suffix = last.parts[0].root.text if last else "no answer yet"
    return f"{ticket.id} [{ticket.status.state.value}] {suffix}"


def transcript(ticket):
    return [f"{m.role.value}: {p.root.text}" for m in ticket.history for p in m.parts]
