"""What the CLI and the TUI share: the API client, the command table and the views.

Every client command pays for what is imported here, so YAML, Jinja, sqlite3, dataclasses and typing stay out.
"""
