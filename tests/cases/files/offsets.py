with open("/w/f", "wb+") as file:
    file.write(b"abc")
    file.seek(5)
    file.write(b"z")
    file.seek(-4, 2)
    print(file.read(), file.tell())
    file.truncate(2)
with open("/w/f", "ab") as file:
    file.seek(0)
    file.write(b"!")
#| stdout = "b'c\\x00\\x00z' 6\n"
#| files = { "/w/f" = "ab!" }
