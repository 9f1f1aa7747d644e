"""The client's names for JSON objects, which it defines for the type checker alone so as to start quickly."""

from typing import Any

Document = dict[str, Any]
Values = dict[str, Any]
