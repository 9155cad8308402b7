//| how = "session"
//| source = "function f() {"
//| incomplete = true
//| stderr = ""

//| source = "console.log('never');\nconst x = [1,\n"
//| incomplete = true
//| stdout = ""

//| source = "const s = `open ${1} still"
//| incomplete = true

//| source = "/* open"
//| incomplete = true

//| source = "await f("
//| incomplete = true

//| source = "const s = '([' // {"
//| no_value = true

//| source = "const s = 'open"
//| exit = 1
