"""Runs a pool of workers under each way of starting them."""
import multiprocessing


def work(seed):
    return sum(number * number % 7 for number in range(seed, seed + 150000))


if __name__ == "__main__":
    for method in ("fork", "spawn", "forkserver"):
        with multiprocessing.get_context(method).Pool(2) as pool:
            print(method, sum(pool.map(work, range(8))))
