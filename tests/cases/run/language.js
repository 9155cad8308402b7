// Ordinary code that an engine has been known to get wrong.
class Grid {
  scale = 2;
  #offset = 1;
  apply(rows) {
    "use strict";
    return rows.map((row) => row.map((cell) => cell * this.scale + this.#offset));
  }
}
console.log(new Grid().apply([[1, 2]]));
const lazy = { get value() { return Object.defineProperty(this, "value", { value: [1] }).value; } };
for (let i = 0; i < 3; i++) console.log(lazy.value);
setTimeout(() => console.log(lazy));
function operands(n) {
  const results = [n * n--, n + (n = 10), n === (n = 3), n < ++n]
  n - n++
  return [...results, n];
}
console.log(operands(4), 1.07 ** 30, 2 ** 3 ** 2, (-2) ** -1, 3n ** 40n, "2" ** 3);
console.log(/a\/b[/]/.source, new RegExp("a/b").source, new RegExp(/\//.source).test("/"));
for (const text of ["Jan 5, 2024", "2024-01-15 10:30:00", "1/15/2024, 3:04:05 PM", "2024/1/5", "15 Jan 2024 10:00 GMT+0100",
  "2024-01-15T10:30:00.123456Z", "Monday, March 3, 2021 14:05 EST", "2024-13-45", "not a date", ""]) {
  console.log(new Date(text), Date.parse(text));
}
console.log(`${new Date(0)}`, new Date(0) instanceof Date, new Date(0).constructor === Date, Date, new (class Day extends Date {})("Jan 5, 2024"));
console.log(JSON.parse('{"b": 1, "a": [-0, 0.1, 12345678901234567890, "\\u00e9"], "1": null, "b": 2}'), JSON.parse("[1]", (_, it) => it));
//| stdout = '''
//| [ [ 3, 5 ] ]
//| [ 1 ]
//| [ 1 ]
//| [ 1 ]
//| [ 16, 13, false, true, 5 ] 7.612255042662042 512 -0.5 12157665459056928801n 8
//| a\/b[/] a\/b true
//| 2024-01-05T00:00:00.000Z 1704412800000
//| 2024-01-15T10:30:00.000Z 1705314600000
//| 2024-01-15T15:04:05.000Z 1705331045000
//| 2024-01-05T00:00:00.000Z 1704412800000
//| 2024-01-15T09:00:00.000Z 1705309200000
//| 2024-01-15T10:30:00.123Z 1705314600123
//| 2021-03-03T19:05:00.000Z 1614798300000
//| Invalid Date NaN
//| Invalid Date NaN
//| Invalid Date NaN
//| Thu Jan 01 1970 00:00:00 GMT+0000 (Coordinated Universal Time) true true [Function: Date] Day 2024-01-05T00:00:00.000Z
//| { '1': null, b: 2, a: [ -0, 0.1, 12345678901234567000, 'é' ] } [ 1 ]
//| { value: [ 1 ] }
//| '''
