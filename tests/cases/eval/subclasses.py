import collections
import enum

Point = collections.namedtuple("Point", "x y")
Level = enum.IntEnum("Level", "LOW HIGH")
[Point(1, 2), collections.Counter("aab"), Level.HIGH, bytearray(b"a")]
#| how = "eval"
#| value = '[[1, 2], {"a": 2, "b": 1}, 2, {"$bytes": "YQ=="}]'
