console.log(process.env.NAME, process.env.DATABASE_URL);
process.env.NAME = "changed";
process.env.OTHER = "new";
//| env = { NAME = "é \"x\"" }
//| stdout = "é \"x\" undefined\n"

console.log(process.env.NAME, process.env.OTHER);
//| stdout = "undefined undefined\n"
