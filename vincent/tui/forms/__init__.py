"""Dialogs that collect a command's values."""
