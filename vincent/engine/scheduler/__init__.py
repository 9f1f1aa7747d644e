"""Decides what runs when: admits tasks, gives each a thread, and recovers after a stop or a crash."""
