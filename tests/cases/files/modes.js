const fs = require("fs");
for (const [text, flag] of [["abcdef", "w"], ["xy", "w"], ["z", "a"], ["Q", "r+"]]) fs.writeFileSync("f", text, { flag });
const log = fs.openSync("log", "a");
fs.writeSync(log, "first ");
fs.writeSync(log, "second", 0);
//| files = { "/w/f" = "Qyz", "/w/log" = "first second" }
