"""A tiny Django-flavoured query layer over lists of objects, used on a lending library."""

import operator
import os
import random
from collections import defaultdict, namedtuple
from functools import reduce

SCALE = int(os.environ.get("SCALE", "20"))
LOOKUPS = {"exact": operator.eq, "gte": operator.ge, "lt": operator.lt, "in": lambda value, options: value in options}


def getter(path):
    parts = path.split("__")
    return lambda obj: reduce(getattr, parts, obj)


def compile_lookup(key, expected):
    path, _, lookup = key.rpartition("__")
    if lookup not in LOOKUPS:
        path, lookup = key, "exact"
    get, test = getter(path), LOOKUPS[lookup]
    return lambda obj: test(get(obj), expected)


class QuerySet:
    def __init__(self, rows, predicates=()):
        self._rows = rows
        self._predicates = predicates

    def __iter__(self):
        return (row for row in self._rows if all(test(row) for test in self._predicates))

    def filter(self, *predicates, **lookups):
        compiled = [compile_lookup(key, value) for key, value in lookups.items()]
        return QuerySet(self._rows, (*self._predicates, *predicates, *compiled))

    def exclude(self, **lookups):
        tests = [compile_lookup(key, value) for key, value in lookups.items()]
        return self.filter(lambda row: not all(test(row) for test in tests))

    def order_by(self, *fields):
        rows = list(self)
        for field in reversed(fields):
            rows.sort(key=getter(field.lstrip("-")), reverse=field.startswith("-"))
        return QuerySet(rows)

    def values_list(self, *fields):
        getters = [getter(field) for field in fields]
        return [tuple(get(row) for get in getters) for row in self]

    def group_by(self, field):
        get = getter(field)
        groups = defaultdict(list)
        for row in self:
            groups[get(row)].append(row)
        return {key: QuerySet(rows) for key, rows in sorted(groups.items())}

    def count(self):
        return sum(1 for _ in self)

    def aggregate(self, func, field):
        return func(map(getter(field), self))


Book = namedtuple("Book", "title genre year")
Member = namedtuple("Member", "name branch age")
Loan = namedtuple("Loan", "book member days returned")

rng = random.Random(10)
GENRES = ["crime", "fantasy", "history", "poetry", "science"]
BRANCHES = ["Central", "Harbour", "Hillside"]
books = [Book(f"Book {i}", rng.choice(GENRES), rng.randint(1950, 2024)) for i in range(15 * SCALE)]
members = [Member(f"Member {i}", rng.choice(BRANCHES), rng.randint(8, 85)) for i in range(10 * SCALE)]
loans = QuerySet(
    [Loan(rng.choice(books), rng.choice(members), rng.randint(1, 45), rng.random() < 0.8) for _ in range(2000 * SCALE)]
)

overdue = loans.filter(returned=False, days__gte=28)
print("overdue:", overdue.count(), overdue.order_by("-days", "member__name").values_list("member__name", "days")[:2])
for genre, group in loans.exclude(member__age__lt=18).group_by("book__genre").items():
    print(f"{genre:<8} {group.count():>6} loans, {group.aggregate(sum, 'days') / group.count():.1f} days on average")
for branch in BRANCHES:
    local = loans.filter(member__branch=branch)
    print(branch, [local.filter(book__year__gte=y, book__year__lt=y + 25).count() for y in (1950, 1975, 2000)])
fiction = loans.filter(lambda loan: loan.days < 7, book__genre__in={"crime", "fantasy"})
print("quick fiction readers:", len(set(fiction.values_list("member__name"))))
