class Stack(list):
    pass


def push(stack, xs):
    stack.append(any(x for x in xs), 2)


push(Stack(), [1])

# declined: fuse
