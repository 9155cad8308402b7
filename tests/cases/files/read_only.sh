echo x > /ro/hello.txt
#| exit = 1
#| stderr_has = ["Read-only file system"]
#| files = { "/ro/hello.txt" = "hello\n" }
