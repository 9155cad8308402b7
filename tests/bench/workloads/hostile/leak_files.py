files = []
while True:
    files.append(open("0.txt"))
