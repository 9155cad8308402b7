const fs = require("fs");
console.log(["/etc/passwd", "/proc/self/environ", "/w/../etc"].map((path) => fs.existsSync(path)), fs.readdirSync("/"), process.env);
//| needs = ["bridge"]
//| stdout = "[ false, false, false ] [ 'other', 'ro', 'tmp', 'w' ] {}\n"
