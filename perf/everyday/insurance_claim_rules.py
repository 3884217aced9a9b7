"""A forward-chaining rule engine that triages insurance claims."""

import operator
import os
import random
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

SCALE = int(os.environ.get("SCALE", "20"))
OPS = {"==": operator.eq, ">": operator.gt, "<": operator.lt, "in": lambda a, b: a in b}


def fact(name, op="==", value=True):
    compare = OPS[op]
    return lambda facts: name in facts and compare(facts[name], value)


def all_of(*conditions):
    return lambda facts: all(condition(facts) for condition in conditions)


def any_of(*conditions):
    return lambda facts: any(condition(facts) for condition in conditions)


def not_(condition):
    return lambda facts: not condition(facts)


@dataclass(frozen=True)
class Rule:
    name: str
    when: Callable[[dict], bool]
    then: dict
    priority: int


class Engine:
    def __init__(self):
        self.rules = []

    def add(self, name, *conditions, priority=0, **then):
        self.rules.append(Rule(name, all_of(*conditions), then, priority))

    def run(self, claim):
        facts = dict(claim)
        fired = []
        while agenda := [rule for rule in self.rules if rule.name not in fired and rule.when(facts)]:
            rule = max(agenda, key=lambda r: r.priority)
            fired.append(rule.name)
            facts.update({key: value(facts) if callable(value) else value for key, value in rule.then.items()})
            if "decision" in facts:
                break
        return facts, fired


engine = Engine()
engine.add("large", fact("amount", ">", 8000), priority=9, large=True)
engine.add("new-policy", fact("policy_days", "<", 90), priority=9, new=True)
engine.add("frequent", fact("prior", ">", 3), priority=9, frequent=True)
engine.add("no-report", fact("kind", "in", ("theft", "fire")), not_(fact("report")), priority=8, incomplete=True)
engine.add("suspicious", fact("large"), any_of(fact("new"), fact("frequent")), priority=7, suspicious=True)
engine.add("investigate", fact("suspicious"), priority=5, decision="investigate")
engine.add("below-excess", fact("amount", "<", 250), priority=5, decision="decline")
engine.add("ask", fact("incomplete"), priority=4, decision="request documents")
engine.add("glass", fact("kind", "==", "glass"), priority=3, payout=lambda f: min(f["amount"], 900))
engine.add("standard", not_(fact("kind", "==", "glass")), priority=3, payout=lambda f: f["amount"] - 250)
engine.add("adjuster", any_of(fact("payout", ">", 6000), fact("frequent")), priority=2, decision="adjuster")
engine.add("approve", fact("payout", ">", 0), decision="approve")


def make_claim(rng):
    return {
        "kind": rng.choice(["theft", "fire", "water", "glass", "collision"]),
        "amount": int(rng.lognormvariate(7.8, 1.1)),
        "policy_days": rng.randrange(1200),
        "prior": rng.randrange(5),
        "report": rng.random() < 0.7,
    }


def main():
    rng = random.Random(5)
    results = [engine.run(make_claim(rng)) for _ in range(1000 * SCALE)]
    print(Counter(facts.get("decision", "undecided") for facts, _ in results).most_common())
    print("paid out:", sum(facts["payout"] for facts, _ in results if facts.get("decision") == "approve"))
    print("top rules:", Counter(name for _, fired in results for name in fired).most_common(4))


if __name__ == "__main__":
    main()
