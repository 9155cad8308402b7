import asyncio
import multiprocessing
import subprocess


def square(n):
    return n * n


if __name__ == "__main__":
    with multiprocessing.Lock(), multiprocessing.Pool(2) as pool:
        print(pool.map(square, [1, 2, 3]), multiprocessing.Value("i", 4).value, end=" ")
    print(asyncio.run(asyncio.to_thread(square, 3)), end=" ")
    print(subprocess.check_output(["echo", "child"], text=True), end="")
