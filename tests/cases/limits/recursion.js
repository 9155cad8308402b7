const depth = (n) => (n === 0 ? 0 : 1 + depth(n - 1));
console.log(depth(5000));
depth(Infinity);
//| stdout = "5000\n"
//| exit = 1
//| stderr_has = ["RangeError: Maximum call stack size exceeded"]
//| stderr_lacks = ["runpen"]

({ get again() { return [0].map(() => this.again); } }).again;
//| exit = 1
//| stderr_has = ["RangeError"]

const again = async () => await again();
again();
//| exit = 1
//| stderr_has = ["RangeError"]
