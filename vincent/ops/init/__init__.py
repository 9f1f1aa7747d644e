"""Finds a repository's setup and check, and tries them."""
