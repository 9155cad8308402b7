console.log("never");
const x = ;
//| how = "file"
//| exit = 1
//| stdout = ""
//| stderr_has = ["main.js:2\nconst x = ;\n", "SyntaxError"]
//| stderr_lacks = ["runpen"]

import fs from "fs";
let a;
let a;
//| exit = 1
//| stderr_has = ["main.js:3\n", "SyntaxError"]
