"""Makes and amends tasks and projects, and reads where a task stands from its rows."""
