"""Runs tasks: the scheduler, a thread for each running task, the steps, and what people do to tasks."""
