def main():
    seen = []
    def note(x):
        if x:
            return
        seen.append(x)
    for i in range(2):
        try:
            raise ExceptionGroup("g", [KeyError(i)])
        except* KeyError:
            note(i)
    return seen
print(main())
# rewritten: inline
