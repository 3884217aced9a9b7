# A function may read its own closure's cells.
def _cell_factory():
    a = 1
    def f():
        nonlocal a
    return f.__closure__[0]
def second():
    value = 42
    def inner():
        return value
    cell, = inner.__closure__
    return cell.cell_contents
print(type(_cell_factory()), second())

# declined: inline
