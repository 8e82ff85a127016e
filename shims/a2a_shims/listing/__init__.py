"""ListTasks for an agent that cannot list."""
