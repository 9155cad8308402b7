console.log(Math.random());
//| stdout_has = ["\n"]

console.log(Math.random());
//| stdout_differs = true

console.log(crypto.randomUUID());
//| stdout_has = ["-"]

console.log(crypto.randomUUID());
//| stdout_differs = true
