"""Turns a table's rows into records, and values into columns."""

import dataclasses
import json
from collections.abc import Callable, Iterable, Mapping
from enum import Enum
from functools import lru_cache
from typing import Any, Generic, TypeVar, get_origin

from vincent.model import shapes
from vincent.store.database import Reader, Transaction

T = TypeVar("T")


class Table(Generic[T]):
    """Column names come from our own code. Values always travel as parameters."""

    def __init__(self, name: str, record: type[T]) -> None:
        keys = shapes.keys_of(record)
        self._name = name
        self._record = record
        self._select = f"SELECT {', '.join(keys)} FROM {name}"
        decoders = enumerate(_decoder(key.annotation) for key in keys.values())
        self._decoders = [(index, decode) for index, decode in decoders if decode]

    def all(self, db: Reader, clause: str = "", *parameters: object) -> list[T]:
        return [self._decode(row) for row in db.execute(f"{self._select} {clause}", parameters)]

    def first(self, db: Reader, clause: str, *parameters: object) -> T | None:
        return next(iter(self.all(db, f"{clause} LIMIT 1", *parameters)), None)

    def insert(self, tx: Transaction, values: Mapping[str, object]) -> int:
        sql = f"INSERT INTO {self._name} ({', '.join(values)}) VALUES ({', '.join('?' * len(values))})"
        return tx.execute(sql, [encode(value) for value in values.values()]).lastrowid or 0

    def update(self, tx: Transaction, row_id: int, values: Mapping[str, object]) -> None:
        sql = f"UPDATE {self._name} SET {', '.join(f'{column} = ?' for column in values)} WHERE id = ?"
        tx.execute(sql, [*map(encode, values.values()), row_id])

    def _decode(self, row: Iterable[Any]) -> T:
        values = list(row)
        for index, decode in self._decoders:
            if values[index] is not None:
                values[index] = decode(values[index])
        return self._record(*values)


def words(values: Iterable[Enum]) -> str:
    """Our own enum members, as an SQL list."""
    return f"({', '.join(sorted(repr(member.value) for member in values))})"


def encode(value: object) -> object:
    if value is None or isinstance(value, str | int | float):
        return value
    return json.dumps(shapes.to_data(value), ensure_ascii=False, separators=(",", ":"))


def _decoder(annotation: Any) -> Callable[[Any], Any] | None:
    kind: Any = shapes.alternatives(annotation)[0]
    if get_origin(kind) is Mapping:
        return json.loads
    if kind is bool or issubclass(kind, Enum):
        return kind  # type: ignore[no-any-return]
    if dataclasses.is_dataclass(kind):
        # A task's row is read many times over, and these columns seldom change.
        return lru_cache(16)(lambda text: shapes.require(kind, json.loads(text)))  # type: ignore[arg-type]
    return None
