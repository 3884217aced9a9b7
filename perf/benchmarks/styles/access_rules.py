"""An access check is built from local predicates that call each other and nest any and all."""

from collections import namedtuple

Rule = namedtuple("Rule", "allow roles actions prefixes conditions")
RULES = [
    Rule(False, ("guest", "intern"), ("write", "delete"), ("/billing", "/admin"), ()),
    Rule(True, ("admin",), ("*",), ("/",), ()),
    Rule(True, ("editor", "intern"), ("read", "write"), ("/docs", "/wiki"), (("network", ("office", "vpn")),)),
    Rule(True, ("guest", "editor"), ("read",), ("/wiki", "/public"), ()),
]
REQUESTS = [
    (roles, action, path, {"network": network})
    for roles in (("guest",), ("editor", "intern"), ("auditor", "admin"))
    for action in ("read", "write", "delete")
    for path in ("/docs/plan", "/wiki/home", "/billing/2024")
    for network in ("vpn", "cafe")
]


def permitted(rules, roles, action, path, context):
    def names_user(rule):
        return any(role in rule.roles for role in roles)

    def covers_request(rule):
        if action not in rule.actions and "*" not in rule.actions:
            return False
        return any(path.startswith(prefix) for prefix in rule.prefixes)

    def conditions_hold(rule):
        return all(any(context.get(key) == value for value in values) for key, values in rule.conditions)

    def applies(rule):
        return names_user(rule) and covers_request(rule) and conditions_hold(rule)

    if any(applies(rule) for rule in rules if not rule.allow):
        return False
    return any(applies(rule) for rule in rules if rule.allow)


def work():
    granted = 0
    for _ in range(250):
        for roles, action, path, context in REQUESTS:
            granted += permitted(RULES, roles, action, path, context)
    return granted


if __name__ == "__main__":
    print(work())
