"""Split a SQL script and reindent its statements.
Needs: sqlparse==0.6.1
"""

import hashlib

import sqlparse

STATEMENT = """
select c.name, count(*) as orders, sum(case when o.total > {n} then o.total else 0 end) as large -- report {n}
from customers c left join orders o on o.customer_id = c.id
where c.region in ('north', 'west') and o.id not in (select order_id from refunds where amount > {n})
group by c.name having count(*) > 2 order by large desc limit 10;
"""
SCRIPT = "".join(STATEMENT.format(n=n) for n in range(10))


def work():
    result = sqlparse.format(SCRIPT, reindent=True, keyword_case="upper", strip_comments=True)
    return hashlib.sha256(repr(result).encode()).hexdigest()[:16]


if __name__ == "__main__":
    print(work())
