"""Turns a table's rows into records, and values into columns."""

import dataclasses
import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from enum import Enum
from functools import lru_cache
from operator import itemgetter
from typing import Any, Generic, Literal, TypeVar, get_origin

from vincent.model import shapes
from vincent.store.database import Reader, Transaction

T = TypeVar("T")
Row = Sequence[Any]


class Table(Generic[T]):
    """Reads and writes one table. Column names come from our own code, and values travel as parameters.

    A field whose record is among `parts` is stored as a column for each of that record's fields. `parts`
    gives the columns that are not named as their field is. An optional part is None if its first is NULL.
    """

    def __init__(
        self, name: str, record: type[T], parts: Mapping[type, Mapping[str, str]] | None = None
    ) -> None:
        self._name = name
        self._parts = parts or {}
        columns: list[str] = []
        self._decode: Callable[[Row], T] = self._decoder_of(record, columns)
        self._decode_again = lru_cache(16)(self._decode)  # One row is often read many times over, unchanged.
        self._select = f"SELECT {', '.join(columns)} FROM {name}"

    def all(self, db: Reader, clause: str = "", *parameters: object) -> list[T]:
        return [self._decode(row) for row in db.execute(f"{self._select} {clause}", parameters)]

    def first(self, db: Reader, clause: str, *parameters: object) -> T | None:
        row = db.execute(f"{self._select} {clause} LIMIT 1", parameters).fetchone()
        return None if row is None else self._decode_again(tuple(row))

    def insert(self, tx: Transaction, values: Mapping[str, object]) -> int:
        sql = f"INSERT INTO {self._name} ({', '.join(values)}) VALUES ({', '.join('?' * len(values))})"
        return tx.execute(sql, [encode(value) for value in values.values()]).lastrowid or 0

    def update(self, tx: Transaction, row_id: int, values: Mapping[str, object]) -> None:
        sql = f"UPDATE {self._name} SET {', '.join(f'{column} = ?' for column in values)} WHERE id = ?"
        tx.execute(sql, [*map(encode, values.values()), row_id])

    def columns_of(self, part: object) -> dict[str, object]:
        """The values of a part, by column."""
        names = self._parts[type(part)]
        return {names.get(field, field): value for field, value in vars(part).items()}

    def _decoder_of(self, record: Any, columns: list[str]) -> Callable[[Row], Any]:
        """Appends the record's columns to `columns`, and gives what builds it from a row of those."""
        getters: list[Callable[[Row], Any]] = []
        for field, key in shapes.keys_of(record).items():
            kind, index = shapes.alternatives(key.annotation)[0], len(columns)
            if kind in self._parts:
                part = self._decoder_of(kind, columns)
                getters.append(part if key.annotation is kind else _unless_null(index, part))
            else:
                columns.append(self._parts.get(record, {}).get(field, field))
                getters.append(_getter(index, _decoder(key.annotation)))
        return lambda row: record(*[get(row) for get in getters])


def _unless_null(index: int, decode: Callable[[Row], Any]) -> Callable[[Row], Any]:
    return lambda row: None if row[index] is None else decode(row)


def _getter(index: int, decode: Callable[[Any], Any] | None) -> Callable[[Row], Any]:
    if decode is None:
        return itemgetter(index)
    return lambda row: None if (value := row[index]) is None else decode(value)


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
    if get_origin(kind) is Literal:
        return None
    if kind is bool or issubclass(kind, Enum):
        return kind  # type: ignore[no-any-return]
    if dataclasses.is_dataclass(kind):
        # A task's row is read many times over, and these columns seldom change.
        return lru_cache(16)(lambda text: shapes.require(kind, json.loads(text)))  # type: ignore[arg-type]
    return None
