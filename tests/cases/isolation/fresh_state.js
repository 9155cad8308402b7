Math.sqrt = () => 3;
Array.prototype.extra = require("fs").readFileSync = globalThis.leak = 1;
//| stdout = ""

console.log(Math.sqrt(4), [].extra, typeof require("fs").readFileSync, typeof leak);
//| stdout = "2 undefined function undefined\n"
