"""The workflow language: its schema, validation, templates, expansion and registry."""
