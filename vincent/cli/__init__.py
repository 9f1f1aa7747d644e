"""The command line: a thin front end over `vincent.client`, and what needs a terminal or files."""
