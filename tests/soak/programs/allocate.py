held = [str(n) * 8_000_000 for n in range(10, 50)]
