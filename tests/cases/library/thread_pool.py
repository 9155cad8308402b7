from concurrent.futures import ThreadPoolExecutor, as_completed

with ThreadPoolExecutor(1, initializer=print, initargs=["ready to work"]) as pool:
    print(list(pool.map(abs, [-1, 2])))
    print([type(job.exception()).__name__ for job in as_completed([pool.submit(int, "x")])])
#| stdout = "ready to work\n[1, 2]\n['ValueError']\n"
