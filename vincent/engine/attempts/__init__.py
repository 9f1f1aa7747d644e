"""Runs one attempt at a step: its row, its process, its conversation, its retries and its budget."""
