const fs = require("fs");
for (const link of ["!", "a=", "0?1:", "x=>", "if(0);else ", "new ", "([],"]) {
  fs.writeFileSync("deep.js", link.repeat(400000) + "1");
  try {
    require("./deep.js");
  } catch (error) {
    console.log(error.name);
  }
}
//| needs = ["bridge"]
//| stdout = "SyntaxError\nSyntaxError\nSyntaxError\nSyntaxError\nSyntaxError\nSyntaxError\nSyntaxError\n"
