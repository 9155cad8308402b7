const x = 1;
//| how = "eval"
//| no_value = true

let x;
x = { a: 1 };
//| no_value = true

console.log("printed");
//| no_value = true
//| stdout = "printed\n"

if (true) {
  1;
}
//| no_value = true
