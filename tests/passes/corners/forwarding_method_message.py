class Stack(list):
    def push(self, a, b, **kwargs):
        return self.append(a, b, **kwargs)


try:
    Stack().push(1, 2)
except TypeError as error:
    print(error)

# rewritten: entry
