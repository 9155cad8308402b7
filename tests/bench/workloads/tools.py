import tools

for i in range(500):
    total = tools.add(a=i, b=1)
print(total)
