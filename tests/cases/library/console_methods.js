// Format strings, groups, counters and tables.
console.log("%s is %d, %i, %f%% %j %O %c!", "x", "42", 4.9, "1.5", { a: 1 }, { b: [2] }, "color: red", "extra", 7);
console.log("%s %s %s %s %s", null, 1n, -0, { a: { b: 1 } }, new (class A { toString() { return "own"; } })());
console.log("%s", [1, [2]], "100%", "%d");
console.log("100%%", "%s");
console.log("%% %z %s");
console.log();
console.group("outer");
console.log("two\nlines", { a: 1 });
console.group();
console.info("deep");
console.groupEnd();
console.groupEnd();
console.count();
console.count("x");
console.count();
console.countReset();
console.count();
console.dir({ a: { b: { c: { d: 1 } } } }, { depth: null });
console.dir("text");
console.table([{ a: 1, b: "x" }, { a: 22, c: [1, 2, 3, 4] }, { b: { d: 1 } }]);
console.table({ one: { name: "日本", n: 1 }, two: 5 });
console.table([[1, 2], [3]]);
console.table([{ a: 1, b: 2 }], ["b"]);
console.table(new Map([["k", 1]]));
console.table(new Set(["v"]));
console.table([]);
console.table("plain");
console.assert(true, "unseen");
process.stdout.write("no newline");
process.stdout.write(Buffer.from([10]));
//| how = "file"
//| stdout = '''
//| x is 42, 4, 1.5% {"a":1} { b: [ 2 ] } ! extra 7
//| null 1n -0 { a: [Object] } own
//| [ 1, [Array] ] 100% %d
//| 100% %s
//| %% %z %s
//|
//| outer
//|   two
//|   lines { a: 1 }
//|     deep
//| default: 1
//| x: 1
//| default: 2
//| default: 1
//| {
//|   a: { b: { c: { d: 1 } } }
//| }
//| 'text'
//| ┌─────────┬────┬──────────┬──────────────────────────────┐
//| │ (index) │ a  │ b        │ c                            │
//| ├─────────┼────┼──────────┼──────────────────────────────┤
//| │ 0       │ 1  │ 'x'      │                              │
//| │ 1       │ 22 │          │ [ 1, 2, 3, ... 1 more item ] │
//| │ 2       │    │ { d: 1 } │                              │
//| └─────────┴────┴──────────┴──────────────────────────────┘
//| ┌─────────┬────────┬───┬────────┐
//| │ (index) │ name   │ n │ Values │
//| ├─────────┼────────┼───┼────────┤
//| │ one     │ '日本' │ 1 │        │
//| │ two     │        │   │ 5      │
//| └─────────┴────────┴───┴────────┘
//| ┌─────────┬───┬───┐
//| │ (index) │ 0 │ 1 │
//| ├─────────┼───┼───┤
//| │ 0       │ 1 │ 2 │
//| │ 1       │ 3 │   │
//| └─────────┴───┴───┘
//| ┌─────────┬───┐
//| │ (index) │ b │
//| ├─────────┼───┤
//| │ 0       │ 2 │
//| └─────────┴───┘
//| ┌───────────────────┬─────┬────────┐
//| │ (iteration index) │ Key │ Values │
//| ├───────────────────┼─────┼────────┤
//| │ 0                 │ 'k' │ 1      │
//| └───────────────────┴─────┴────────┘
//| ┌───────────────────┬────────┐
//| │ (iteration index) │ Values │
//| ├───────────────────┼────────┤
//| │ 0                 │ 'v'    │
//| └───────────────────┴────────┘
//| ┌─────────┐
//| │ (index) │
//| ├─────────┤
//| └─────────┘
//| plain
//| no newline
//| '''
