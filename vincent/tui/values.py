"""The type of a command's parsed arguments, which client/table.py defines for the type checker alone."""

from typing import Any

Values = dict[str, Any]
