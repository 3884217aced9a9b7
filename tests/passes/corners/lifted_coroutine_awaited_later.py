# Lifted coroutine awaited later.
class R:
    def __init__(s,n): s.n=n
    def __del__(s): print("del",s.n)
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
