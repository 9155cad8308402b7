print("日本".encode("shift_jis").hex(), "é".encode("cp1252").hex())
#| stdout = "93fa967b e9\n"
