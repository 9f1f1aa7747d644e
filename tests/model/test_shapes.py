"""The checker that config, workflows and request bodies share."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated, Literal

import pytest

from vincent.model import shapes
from vincent.model.errors import InvalidError
from vincent.model.permissions import OnInput
from vincent.model.report import Report
from vincent.model.rules import Positive, Text, max_bytes
from vincent.model.shapes import Unquoted
from vincent.model.units import Duration


@dataclass(frozen=True)
class Limits:
    count: Positive = 1


@dataclass(frozen=True)
class Order:
    title: Annotated[Text, max_bytes(4)]
    if_: bool = False
    price: float | None = None
    wait: Duration | None = None
    on_input: OnInput | None = None
    names: Literal["all"] | tuple[str, ...] = "all"
    limits: Mapping[str, Limits] = field(default_factory=dict)


def test_data_becomes_a_record_and_comes_back():
    data = {"title": "éé", "if": True, "price": 2.0, "wait": "1m30s", "on_input": "deny", "names": ["a"]}
    data["limits"] = {"x": {"count": 2}}
    order = shapes.require(Order, data)
    assert order == Order("éé", True, 2.0, Duration(90), OnInput.DENY, ("a",), {"x": Limits(2)})
    assert shapes.to_data(order) == data


def test_defaults_are_written_only_when_asked_for():
    assert shapes.to_data(Limits()) == {}
    assert shapes.to_data(Limits(), defaults=True) == {"count": 1}


def test_a_bare_yaml_scalar_becomes_what_its_key_takes():
    data = {"title": "null", "if": "Yes", "price": "1.5", "wait": "~"}
    assert shapes.require(Order, {key: Unquoted(it) for key, it in data.items()}) == Order("null", True, 1.5)


@pytest.mark.parametrize(
    ("data", "complaint"),
    [
        ({"title": None}, "title: title is required"),
        ({"title": 4}, "title: must be a string"),
        ({"title": "ééé"}, "title: must be at most 4 bytes"),
        ({"title": "\0"}, "title: must not contain a NUL"),
        ({"title": "\ud800"}, "lone surrogate"),
        ({"\ud800": 1}, "\\ud800: unknown key"),
        ({"prise": 1}, "did you mean 'price'?"),
        ({"if": "true"}, "if: must be true or false, without quotes"),
        ({"price": "2.5"}, "price: must be a number, without quotes"),
        ({"title": ["-f x"]}, "put text that starts with [ in quotes"),
        ({"on_input": "DENY"}, "did you mean 'deny'?"),
        ({"price": True}, "price: must be a number"),
        ({"price": float("inf")}, "price: must be a number"),
        ({"price": 10**400}, "price: is too large"),
        ({"wait": 5}, "wait: must be a duration"),
        ({"on_input": "wiat"}, "did you mean 'wait'?"),
        ({"names": ["a", None]}, "names[1]: must be a string"),
        ({"limits": {"x": {"count": True}}}, "limits.x.count: must be a whole number"),
        ({"limits": {"x": {"count": "2"}}}, "must be a whole number, without quotes"),
        ({"limits": {"x": {"count": 0}}}, "limits.x.count: must be at least 1"),
    ],
)
def test_an_error_names_the_key(data, complaint):
    with pytest.raises(InvalidError) as raised:
        shapes.require(Order, {"title": "ok", **data})
    assert complaint in str(raised.value)


def test_what_is_wrong_is_left_blank_and_the_rest_is_kept():
    order = shapes.read(Order, {"title": [], "if": 1, "price": 3}, report := Report())
    assert order == Order("", price=3)
    assert [error.path for error in report.errors] == ["title", "if"]
