# flags: --rewrite-signatures
def plot(**kwargs):
    color = kwargs.get("color", kwargs.get("c", "black"))
    return color


print(plot(c="red"), plot(color="blue"), plot())

# rewritten: entry
