rank = {"a": 2, "b": 1}


def show(tree, sign):
    def key(name):
        return sign * rank[name]

    def walk(node):
        rank = {"a": 0, "b": 1}
        children = [child for child in tree.get(node, ())]
        children.sort(key=key)
        print(node, children, len(rank))
        for child in children:
            walk(child)

    walk("root")


show({"root": ["a", "b"]}, 1)

# rewritten: inline
