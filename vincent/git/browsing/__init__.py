"""Reads a repository for a person to look through. Every listing and every text has a cap."""
