import helpdesk

queue = [helpdesk.open_ticket("T1", "printer jams"), helpdesk.open_ticket("T2", "no wifi")]
helpdesk.close(queue[0], "use thinner paper")

for ticket in queue:
    print(helpdesk.headline(ticket))
print(helpdesk.transcript(queue[0]))
print("open:", [t.id for t in queue if t.status.state != helpdesk.State.completed])
