# Code that never runs still decides scopes and generators.
def o():
  def f(xs):
    for x in xs:
        if any(y for y in x): print(x)
        break
        yield
  return f
print(type(o()([[1]])))

def f(xs):
    for x in xs:
        if any(y for y in x): print(x)
        continue
        yield
print(list(f([[1]])))

z=5
def f(xs):
    for x in xs:
        if any(y for y in x): print(x)
        break
        z=1
    return z
print(f([[1]]))

# declined: fuse
