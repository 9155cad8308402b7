require("child_process");
//| needs = ["bridge"]
//| exit = 1
//| stderr_has = ["'child_process' is not available here", "subprocess engine"]

import { createServer } from "node:http";
//| exit = 1
//| stderr_has = ["'http' is not available here", "subprocess engine"]

fetch("nowhere").catch((error) => console.log(error.message));
//| stdout = "fetch is not available here\n"

(1234.5).toLocaleString("de-DE");
//| exit = 1
//| stderr_has = ["'de-DE' is not available here"]
