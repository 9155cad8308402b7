//| lacks = ["modules"]
//| how = "module"
//| source = "fs"
//| exit = 1
//| stderr_has = ["engine cannot run modules"]
