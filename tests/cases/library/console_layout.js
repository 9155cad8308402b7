// Long values break and align as in Node.
const range = (n, f = (i) => i) => Array.from({ length: n }, (_, i) => f(i));
for (const n of [6, 7, 17, 26, 101, 150]) console.log(range(n));
console.log(range(30, (i) => i ** 4), range(12, (i) => i / 7));
console.log(range(28, (i) => "word".repeat(1 + (i % 3))), range(10, (i) => "日本".repeat(1 + (i % 2))));
console.log(range(8, (i) => [i, i]), range(8, (i) => ({ i })), range(3, () => range(8)));
console.log({ users: range(3, (id) => ({ id, name: `user ${id}`, tags: ["a", "b"], address: { city: "Oslo" } })) });
console.log({ text: "a line of some length\n".repeat(5), long: "x".repeat(90) }, ["short\nlines"]);
console.log(new Set(range(30)), new Map(range(8, (i) => [`key${i}`, { value: i }])), new Uint8Array(120));
for (const n of [59, 60, 61, 62, 63, 64, 65]) console.log({ key: "x".repeat(n) });
console.log(Buffer.alloc(60, 1), [..."abcdefghijklmnopqrstuvwxyz"], range(9, (i) => (i % 2 ? null : true)));
//| how = "file"
//| stdout = '''
//| [ 0, 1, 2, 3, 4, 5 ]
//| [
//|   0, 1, 2, 3,
//|   4, 5, 6
//| ]
//| [
//|    0,  1,  2,  3,  4,  5,  6,
//|    7,  8,  9, 10, 11, 12, 13,
//|   14, 15, 16
//| ]
//| [
//|    0,  1,  2,  3,  4,  5,  6,  7,
//|    8,  9, 10, 11, 12, 13, 14, 15,
//|   16, 17, 18, 19, 20, 21, 22, 23,
//|   24, 25
//| ]
//| [
//|    0,  1,  2,  3,  4,  5,  6,  7,  8,  9, 10, 11,
//|   12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23,
//|   24, 25, 26, 27, 28, 29, 30, 31, 32, 33, 34, 35,
//|   36, 37, 38, 39, 40, 41, 42, 43, 44, 45, 46, 47,
//|   48, 49, 50, 51, 52, 53, 54, 55, 56, 57, 58, 59,
//|   60, 61, 62, 63, 64, 65, 66, 67, 68, 69, 70, 71,
//|   72, 73, 74, 75, 76, 77, 78, 79, 80, 81, 82, 83,
//|   84, 85, 86, 87, 88, 89, 90, 91, 92, 93, 94, 95,
//|   96, 97, 98, 99,
//|   ... 1 more item
//| ]
//| [
//|    0,  1,  2,  3,  4,  5,  6,  7,  8,  9, 10, 11,
//|   12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23,
//|   24, 25, 26, 27, 28, 29, 30, 31, 32, 33, 34, 35,
//|   36, 37, 38, 39, 40, 41, 42, 43, 44, 45, 46, 47,
//|   48, 49, 50, 51, 52, 53, 54, 55, 56, 57, 58, 59,
//|   60, 61, 62, 63, 64, 65, 66, 67, 68, 69, 70, 71,
//|   72, 73, 74, 75, 76, 77, 78, 79, 80, 81, 82, 83,
//|   84, 85, 86, 87, 88, 89, 90, 91, 92, 93, 94, 95,
//|   96, 97, 98, 99,
//|   ... 50 more items
//| ]
//| [
//|        0,      1,     16,     81,
//|      256,    625,   1296,   2401,
//|     4096,   6561,  10000,  14641,
//|    20736,  28561,  38416,  50625,
//|    65536,  83521, 104976, 130321,
//|   160000, 194481, 234256, 279841,
//|   331776, 390625, 456976, 531441,
//|   614656, 707281
//| ] [
//|   0,
//|   0.14285714285714285,
//|   0.2857142857142857,
//|   0.42857142857142855,
//|   0.5714285714285714,
//|   0.7142857142857143,
//|   0.8571428571428571,
//|   1,
//|   1.1428571428571428,
//|   1.2857142857142858,
//|   1.4285714285714286,
//|   1.5714285714285714
//| ]
//| [
//|   'word', 'wordword', 'wordwordword',
//|   'word', 'wordword', 'wordwordword',
//|   'word', 'wordword', 'wordwordword',
//|   'word', 'wordword', 'wordwordword',
//|   'word', 'wordword', 'wordwordword',
//|   'word', 'wordword', 'wordwordword',
//|   'word', 'wordword', 'wordwordword',
//|   'word', 'wordword', 'wordwordword',
//|   'word', 'wordword', 'wordwordword',
//|   'word'
//| ] [
//|   '日本', '日本日本',
//|   '日本', '日本日本',
//|   '日本', '日本日本',
//|   '日本', '日本日本',
//|   '日本', '日本日本'
//| ]
//| [
//|   [ 0, 0 ], [ 1, 1 ],
//|   [ 2, 2 ], [ 3, 3 ],
//|   [ 4, 4 ], [ 5, 5 ],
//|   [ 6, 6 ], [ 7, 7 ]
//| ] [
//|   { i: 0 }, { i: 1 },
//|   { i: 2 }, { i: 3 },
//|   { i: 4 }, { i: 5 },
//|   { i: 6 }, { i: 7 }
//| ] [
//|   [
//|     0, 1, 2, 3,
//|     4, 5, 6, 7
//|   ],
//|   [
//|     0, 1, 2, 3,
//|     4, 5, 6, 7
//|   ],
//|   [
//|     0, 1, 2, 3,
//|     4, 5, 6, 7
//|   ]
//| ]
//| {
//|   users: [
//|     { id: 0, name: 'user 0', tags: [Array], address: [Object] },
//|     { id: 1, name: 'user 1', tags: [Array], address: [Object] },
//|     { id: 2, name: 'user 2', tags: [Array], address: [Object] }
//|   ]
//| }
//| {
//|   text: 'a line of some length\n' +
//|     'a line of some length\n' +
//|     'a line of some length\n' +
//|     'a line of some length\n' +
//|     'a line of some length\n',
//|   long: 'xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx'
//| } [ 'short\nlines' ]
//| Set(30) {
//|   0,
//|   1,
//|   2,
//|   3,
//|   4,
//|   5,
//|   6,
//|   7,
//|   8,
//|   9,
//|   10,
//|   11,
//|   12,
//|   13,
//|   14,
//|   15,
//|   16,
//|   17,
//|   18,
//|   19,
//|   20,
//|   21,
//|   22,
//|   23,
//|   24,
//|   25,
//|   26,
//|   27,
//|   28,
//|   29
//| } Map(8) {
//|   'key0' => { value: 0 },
//|   'key1' => { value: 1 },
//|   'key2' => { value: 2 },
//|   'key3' => { value: 3 },
//|   'key4' => { value: 4 },
//|   'key5' => { value: 5 },
//|   'key6' => { value: 6 },
//|   'key7' => { value: 7 }
//| } Uint8Array(120) [
//|   0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0,
//|   0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0,
//|   0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0,
//|   0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0,
//|   0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0,
//|   0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0,
//|   0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0,
//|   0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0,
//|   0, 0, 0, 0,
//|   ... 20 more items
//| ]
//| { key: 'xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx' }
//| { key: 'xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx' }
//| {
//|   key: 'xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx'
//| }
//| {
//|   key: 'xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx'
//| }
//| {
//|   key: 'xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx'
//| }
//| {
//|   key: 'xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx'
//| }
//| {
//|   key: 'xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx'
//| }
//| <Buffer 01 01 01 01 01 01 01 01 01 01 01 01 01 01 01 01 01 01 01 01 01 01 01 01 01 01 01 01 01 01 01 01 01 01 01 01 01 01 01 01 01 01 01 01 01 01 01 01 01 01 ... 10 more bytes> [
//|   'a', 'b', 'c', 'd', 'e', 'f',
//|   'g', 'h', 'i', 'j', 'k', 'l',
//|   'm', 'n', 'o', 'p', 'q', 'r',
//|   's', 't', 'u', 'v', 'w', 'x',
//|   'y', 'z'
//| ] [
//|   true, null, true,
//|   null, true, null,
//|   true, null, true
//| ]
//| '''
