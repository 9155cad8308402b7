import collections
import dataclasses
import datetime
import enum
import math
import pathlib
import uuid
from decimal import Decimal

import pydantic
import pytest

EXACT = [None, True, 0, -(2**63) - 1, 7**200, 1.5, math.inf, "é\0", b"\0\xff", [], {"$bytes": "x"}]


@pytest.mark.parametrize("language", ["python", "javascript"])
def test_values_cross_exactly(workspace, language):
    value = [*EXACT, math.nan, -0.0]
    back = workspace.eval("x", inputs={"x": value}, language=language).value
    assert repr(back) == repr(value)


class Colour(enum.Enum):
    RED = "red"


@dataclasses.dataclass
class Line:
    price: Decimal
    colour: Colour


class Order(pydantic.BaseModel):
    day: datetime.date
    lines: list[Line]
    raw: bytes


def test_other_objects_become_plain(workspace):
    order = Order(day="2024-02-29", lines=[Line(Decimal("0.10"), Colour.RED)], raw=b"\xff")
    others = [
        (1, {2}),
        collections.namedtuple("Point", "x")(1),
        {Colour.RED: bytearray(b"a")},
        datetime.datetime(2024, 1, 2, tzinfo=datetime.timezone.utc),
        datetime.timedelta(minutes=1),
        uuid.UUID(int=0),
        pathlib.Path("/a"),
    ]
    assert workspace.eval("x", inputs={"x": [order, *others]}).value == [
        {"day": "2024-02-29", "lines": [{"price": "0.10", "colour": "red"}], "raw": b"\xff"},
        [1, [2]],
        {"x": 1},
        {"red": b"a"},
        "2024-01-02T00:00:00+00:00",
        60.0,
        "00000000-0000-0000-0000-000000000000",
        "/a",
    ]


def test_what_cannot_cross_is_refused(workspace):
    endless = []
    endless.append(endless)
    for value, error, why in [
        (object(), TypeError, "type object"),
        ({1: 2}, TypeError, "key of type int"),
        (endless, ValueError, "value_depth"),
        ("\ud800", ValueError, "surrogate"),
    ]:
        with pytest.raises(error, match=rf'inputs\["x"\].*{why}'):
            workspace.eval("x", inputs={"x": value})


def test_a_guests_value_that_cannot_cross_is_printed(workspace):
    result = workspace.eval("{1}")
    assert (result.value, result.value_is_printed) == ("{1}", True)
