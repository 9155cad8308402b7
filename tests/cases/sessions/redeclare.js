const n = await 1;
//| how = "session"

const n = 2;
//| no_value = true

n
//| value = "2"

n++
//| exit = 1
//| stderr_has = ["TypeError: Assignment to constant variable"]

let n = n + 1;
n++;
n
//| value = "4"
