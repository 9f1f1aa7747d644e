"""Says what is known about a task's content: its verifications, its required checks and its findings."""
