"""The API's replies as `TypedDict`s, a file for each resource. docs/api.md says what their keys mean.

The daemon builds its replies as these types, and the clients read them as these types. Client commands import
them only for the type checker, because `typing` would slow their start.
"""

from collections.abc import Mapping
from typing import TypeVar, cast

_Reply = TypeVar("_Reply", bound=Mapping[str, object])


def without_empty(reply: _Reply, *optional: str) -> _Reply:
    """The reply without those of its `optional` keys whose values are empty. The rest keep their order."""
    return cast(_Reply, {key: value for key, value in reply.items() if value or key not in optional})
