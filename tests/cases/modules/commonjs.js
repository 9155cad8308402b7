exports.early = true;
exports.seen = require("./b").sawEarly;
console.log("a runs once", module.parent !== null, require.main === module);
//| save = "/w/lib/a.js"

module.exports = { sawEarly: require("./a").early, folder: __dirname };
return;
//| save = "/w/lib/b.js"

module.exports = require("../data");
//| save = "/w/lib/index.js"

//| source = "\uFEFF{\"answer\": 42}"
//| save = "/w/data.json"

console.log(require("./lib/a"), require("./lib/a.js") === require("./lib/../lib/a"), require("./lib/b"), require("./lib"));
console.log(require.resolve("./lib"), this === module.exports, require("node:fs") === require("fs"));
for (const name of ["./made", "no-such-package", "node:nope"]) {
  try {
    require(name);
  } catch (error) {
    console.log(error.code, error.message.split("\n")[0]);
  }
}
require("fs").writeFileSync("made.js", "module.exports = Math.PI");
console.log(require("./made"));
//| how = "file"
//| stdout = '''
//| a runs once true false
//| { early: true, seen: true } true { sawEarly: true, folder: '/w/lib' } { answer: 42 }
//| /w/lib/index.js true true
//| MODULE_NOT_FOUND Cannot find module './made'
//| MODULE_NOT_FOUND Cannot find module 'no-such-package'
//| ERR_UNKNOWN_BUILTIN_MODULE No such built-in module: node:nope
//| 3.141592653589793
//| '''
