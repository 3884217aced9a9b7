def retry(**options):
    return lambda function: function


def wrap_all(functions, **kwargs):  # from 3.12
    return [retry(**kwargs)(function) for function in functions]


def wrap_if(function, **kwargs):
    assert function, retry(**kwargs)(function)
    return function


print(wrap_all([1]), wrap_if(1))

# rewritten: entry
