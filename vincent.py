#!/usr/bin/env python3
# /// script
# requires-python = ">=3.11"
# dependencies = ["PyYAML>=6.0", "Jinja2>=3.1.6", "typing-extensions>=4.9"]
# ///
"""Runs the CLI from a checkout."""

from importlib import import_module

if __name__ == "__main__":
    # By name, because a type checker takes `vincent` for this file; Python prefers the package.
    import_module("vincent.launch").main()
