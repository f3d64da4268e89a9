"""Two tasks of asyncio in turn. The one that is suspended is on no stack."""
import asyncio
import sys
import time


def spin():
    total = 0
    for i in range(2000):
        total += i
    return total


async def step_a():
    await asyncio.sleep(0)
    return spin()


async def step_b():
    await asyncio.sleep(0)
    return spin()


async def task_a():
    while await step_a() and time.process_time() < end:
        pass
    return "a"


async def task_b():
    while await step_b() and time.process_time() < end:
        pass
    return "b"


end = time.process_time() + float(sys.argv[1])
loop = asyncio.new_event_loop()
# A coroutine's frame also runs where it is made, so that is the line that runs the loop.
print(loop.run_until_complete(asyncio.gather(loop.create_task(task_a()), loop.create_task(task_b()))))
loop.close()
