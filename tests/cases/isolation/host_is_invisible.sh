ls /
cat /etc/passwd
#| needs = ["bridge"]
#| stdout = "other\nro\ntmp\nw\n"
#| exit = 1
