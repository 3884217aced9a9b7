# flags: --rewrite-signatures
def once(function):
    cache = []

    def wrapper(*args, **kwargs):
        if not cache:
            cache.append(function(*args, **kwargs))
        return cache[0]

    return wrapper


@once
def config(path):
    return {"path": path}


print(config("a"))
print(config())

# rewritten: entry
