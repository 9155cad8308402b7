//| how = "eval"
//| source = "1 +"
//| error = "syntax"

console.log("kept");
throw new TypeError("raised");
//| error = "raised"
//| stdout = "kept\n"
//| stderr_has = [":2", "TypeError: raised"]

JSON.parse("{")
//| error = "raised"

Promise.reject(new Error("rejected"))
//| error = "raised"

[() => {}]
//| error = "unconvertible"

new Map([[1, 2]])
//| error = "unconvertible"

"\ud800"
//| error = "unconvertible"

const loop = [];
loop.push(loop);
loop
//| error = "unconvertible"
