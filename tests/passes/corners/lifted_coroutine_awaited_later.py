# A coroutine that is awaited later sees what was assigned in between.
def drive(c):
    try:
        while True: c.send(None)
    except StopIteration as e: return e.value
async def f(x):
    async def get(): return x
    async def start(fn): return fn()
    c = await start(get)
    x = 2
    return await c
print(drive(f(1)))

# declined: inline
