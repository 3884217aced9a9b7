class Holder:
    text = "\0cellopt:any"

    def check(self, items):
        return any(item for item in items)


print(ascii(Holder.text), Holder().check([0, 1]))
