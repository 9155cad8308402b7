import os

print(sum(os.path.isdir("/w") for _ in range(1000)))
