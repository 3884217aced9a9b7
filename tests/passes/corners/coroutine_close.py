# Closing a coroutine raises anew in each one that it awaits.
class W:
    def __await__(s): yield
async def f(w):
    async def h():
        try: await w
        except GeneratorExit: print('inner')
    await h()
    print('went on')
c=f(W()); c.send(None); c.close()

class W:
    def __await__(s): yield
async def f(w):
    async def h():
        await w
    try: await h()
    except Exception as e: print(repr(e)); raise
for E in (ValueError, StopIteration, GeneratorExit):
  c=f(W()); c.send(None)
  try: c.throw(E())
  except BaseException as e:
    import traceback; print([(x.name,x.lineno) for x in traceback.extract_tb(e.__traceback__)])

# rewritten: inline
