[null, true, -7, 0.5, -0, NaN, -Infinity, 2 ** 53 - 1, 2n ** 70n + 1n, -(2n ** 64n), 5n, "é😀\0", undefined]
//| how = "eval"
//| value = '[null, true, -7, 0.5, -0.0, {"$float": "nan"}, {"$float": "-inf"}, 9007199254740991, 1180591620717411303425, -18446744073709551616, 5, "é😀\u0000", null]'

const shared = [1];
({ bytes: Uint8Array.of(9, 0, 255).subarray(1), buffer: Buffer.from("a"), map: new Map([["k", shared]]), shared, date: new Date(0), gone: undefined })
//| value = '{"bytes": {"$bytes": "AP8="}, "buffer": {"$bytes": "YQ=="}, "map": {"k": [1]}, "shared": [1], "date": "1970-01-01T00:00:00.000Z"}'
//| stdout = ""

{ a: 1, ["__proto__"]: 2 }
//| value = '{"a": 1, "__proto__": 2}'

"only text"
//| value = '"only text"'

null // a comment
//| value = "null"
