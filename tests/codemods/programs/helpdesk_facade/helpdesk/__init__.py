from .protocol import Message, Role, State, Task
from .tickets import close, open_ticket
from .views import headline, transcript

__all__ = ["Message", "Role", "State", "Task", "close", "headline", "open_ticket", "transcript"]
