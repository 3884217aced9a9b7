"""On 3.11 the jump back to a `try` also tests the loop's condition, and an error there is outside that `try`."""


class Once:
    asked = 0

    def __bool__(self):
        self.asked += 1
        if self.asked == 2:
            raise ValueError("asked twice")
        return self.asked < 4


def drain(condition, items):
    while condition:
        try:
            print(any(item for item in items))
        except ValueError:
            print("caught inside")


drain(Once(), [1])
# rewritten: fuse
