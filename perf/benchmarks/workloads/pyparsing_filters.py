"""Parse search filters with comparisons, lists and Boolean operators.
Needs: pyparsing==3.3.4
"""

import hashlib

import pyparsing as pp

AND, OR, NOT, IN = map(pp.CaselessKeyword, ["and", "or", "not", "in"])
VALUE = pp.common.number | pp.QuotedString('"')
VALUES = pp.Group(pp.Suppress("[") + pp.DelimitedList(VALUE) + pp.Suppress("]"))
TEST = pp.Group(pp.common.identifier("field") + (pp.one_of("< <= = != >= >") + VALUE | IN + VALUES))
FILTER = pp.infix_notation(TEST, [(NOT, 1, pp.OpAssoc.RIGHT), (AND, 2, pp.OpAssoc.LEFT), (OR, 2, pp.OpAssoc.LEFT)])
QUERIES = [f'price <= {n}.5 and (colour in ["red", "blue"] or not stock = 0) or rating > {n % 5}' for n in range(15)]


def work():
    result = [FILTER.parse_string(query, parse_all=True).as_list() for query in QUERIES]
    return hashlib.sha256(repr(result).encode()).hexdigest()[:16]


if __name__ == "__main__":
    print(work())
