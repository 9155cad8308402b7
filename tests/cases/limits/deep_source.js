require("fs").writeFileSync("/w/deep.js", "[".repeat(300_000) + "]".repeat(300_000));
require("fs").writeFileSync("/w/text.js", `module.exports = "${"[".repeat(300_000)}";`);
console.log(require("/w/text.js").length);
try {
  require("/w/deep.js");
} catch (error) {
  console.log(error instanceof SyntaxError || error instanceof RangeError);
}
//| stdout = "300000\ntrue\n"
