# flags: --rewrite-signatures
def main(kind, register):
    x = 1
    match kind:
        case 0:
            return any(y for y in ())
        case _ if register(lambda: x):
            pass
    x = 2


callbacks = []
main(1, callbacks.append)
print(callbacks[0]())

# rewritten: fuse
