"""A pool maps a function over other processes, however they are started. Locks and memory can be shared with them."""

import concurrent.futures
import multiprocessing
import multiprocessing.shared_memory
import os


def square(number):
    return number * number, os.getpid()


def count_up(name, lock):
    memory = multiprocessing.shared_memory.SharedMemory(name)
    for _ in range(100):
        with lock:
            memory.buf[0] += 1
    memory.close()


def share_a_counter(context):
    memory = multiprocessing.shared_memory.SharedMemory(create=True, size=1)
    lock = context.RLock()
    workers = [context.Process(target=count_up, args=(memory.name, lock)) for _ in range(2)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
    print("counted to", memory.buf[0])
    memory.close()
    memory.unlink()


if __name__ == "__main__":
    for method in ("fork", "spawn", "forkserver"):
        with multiprocessing.get_context(method).Pool(2) as pool:
            squares, processes = zip(*pool.map(square, range(1000)))
        print(method, sum(squares), os.getpid() not in processes)
    share_a_counter(multiprocessing.get_context("spawn"))
    with concurrent.futures.ProcessPoolExecutor(2) as executor:
        print(repr(executor.submit(square, "text").exception()))
