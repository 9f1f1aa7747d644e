"""Runs tasks. Its folders are layers, and docs/architecture.md follows one task through them."""
