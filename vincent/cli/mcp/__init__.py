"""Serves part of the command table as Model Context Protocol tools."""
