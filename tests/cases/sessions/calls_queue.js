await tools.sleep({ ms: 30 });
const x = 1;
console.log("first");
//| how = "session"
//| with_next = true
//| stdout = "first\n"

console.log("second");
x
//| stdout = "second\n"
//| value = "1"
