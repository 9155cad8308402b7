import { writeFile } from "fs/promises";
await writeFile("note", "text");
await (async () => require("fs").readFileSync("note", "utf8"))()
//| how = "eval"
//| value = '"text"'

setTimeout(() => console.log("the loop is drained"), 5);
Promise.resolve(3)
//| value = "3"
//| stdout = "the loop is drained\n"
