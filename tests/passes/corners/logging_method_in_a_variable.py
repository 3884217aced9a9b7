# A logging method reads the stack wherever it is called from.
import io,logging
s=io.StringIO(); handler=logging.StreamHandler(s); handler.setFormatter(logging.Formatter("%(funcName)s"))
log=logging.Logger("sample"); log.addHandler(handler)
def f(items):
    warn_about=log.warning
    return list(warn_about('bad') for item in items if item)
def g(items):
    return list(map(lambda item: list(map(log.warning,[item])),items))
f([1]); g([1]); print(s.getvalue())

# declined: inline
