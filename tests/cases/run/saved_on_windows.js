//| how = "file"
//| source = "\uFEFFconst x = `é\r\nb`;\r\nconsole.log(x.length);\r\n"
//| stdout = "3\n"

//| how = "script"
//| source = "#!/usr/bin/env node\r\nimport {\r\n  sep,\r\n} from 'path';\r\nconsole.log(sep);\r\nthrow new Error('late');\r\n"
//| stdout = "/\n"
//| exit = 1
//| stderr_has = [":6\nthrow new Error('late');"]

//| how = "eval"
//| source = "\uFEFFconst x = 2;\r\nx\r\n"
//| value = "2"
