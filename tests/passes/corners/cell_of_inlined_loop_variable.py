def collect(rows):
    def makers():
        found = []
        for row in map(lambda row: row + 1, rows):
            label = lambda: row

            def show():
                return label

            found.append(show)
        return found

    return makers()


shows = collect([1, 2])
print([show()() for show in shows], shows[0]() is shows[1]())
# rewritten: inline
