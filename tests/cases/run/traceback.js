const x = 1;
function fail() {
  require("fs").readFileSync("/w/missing");
}
[x].forEach(fail);
//| how = "file"
//| exit = 1
//| stderr_has = ["ENOENT", "at fail (/w/main.js:3:", "/w/main.js:5:"]
//| stderr_lacks = ["runpen"]

console.log("before");
throw new RangeError("out of range");
//| exit = 1
//| stdout = "before\n"
//| stderr_has = ["/w/main.js:2\nthrow new RangeError(\"out of range\");\n", "RangeError: out of range\n"]

import { sep } from "path";
const total = 1; // not yet: missing
const sum = total + missing + sep;
//| exit = 1
//| stderr_has = ["main.js:3\n", "ReferenceError: missing is not defined"]
//| stderr_lacks = ["runpen"]

throw { reason: "not an error" };
//| exit = 1
//| stderr_has = ["not an error"]
