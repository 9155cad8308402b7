console.log(require("fs").readFileSync(0, "utf8").split("\n"));
//| stdin = "Ada é\n1"
//| stdout = "[ 'Ada é', '1' ]\n"

let text = "";
process.stdin.setEncoding("utf8").on("data", (chunk) => (text += chunk));
process.stdin.on("end", () => console.log(text));
//| stdin = "é"
//| stdout = "é\n"

const lines = require("readline").createInterface({ input: process.stdin, output: process.stdout });
lines.question("name? ", (name) => console.log("hello", name));
lines.on("line", (line) => console.log([line])).on("close", () => console.log("closed"));
//| stdin = "Ada\r\n\nlast"
//| stdout = '''
//| name? hello Ada
//| [ '' ]
//| [ 'last' ]
//| closed
//| '''

import { createInterface } from "node:readline/promises";
const lines = createInterface({ input: process.stdin });
console.log(await lines.question("?"));
lines.close();
//| stdin = "answer\n"
//| stdout = "answer\n"

for await (const chunk of process.stdin) console.log(chunk);
//| stdin = "ab"
//| stdout = "<Buffer 61 62>\n"

process.stdin.on("readable", () => console.log(process.stdin.read())).on("end", () => console.log("end"));
//| stdin = "ab"
//| stdout = '''
//| <Buffer 61 62>
//| null
//| end
//| '''

process.stdin.pipe(process.stdout);
//| stdin = "through"
//| stdout = "through"
