import sys

print(sys.stdout.write("é\n"))
try:
    sys.stdout.write(1)
except TypeError:
    print("text only")
sys.stdout.reconfigure(encoding="ascii", errors="backslashreplace", newline="\r\n")
print("é")
sys.stdout.close()
print("never")
#| stdout = "é\n2\ntext only\n\\xe9\r\n"
#| exit = 1
#| stderr_has = ["ValueError"]
