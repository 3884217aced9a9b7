"""Parse a query, optimize it against a schema and write it in another dialect.
Needs: sqlglot==30.41.0
"""

import hashlib

import sqlglot
from sqlglot.optimizer import optimize

SCHEMA = {
    "customers": {"id": "int", "name": "text", "region": "text"},
    "orders": {"id": "int", "customer_id": "int", "total": "double", "placed": "date"},
}
QUERY = """
with recent as (select * from orders where placed >= cast('2024-01-01' as date) and total > {n} + 5)
select name, count(*) as purchases, sum(coalesce(total, 0)) as spent
from customers join recent on recent.customer_id = customers.id
where (region = 'north' or region = 'west') and customers.id in (select customer_id from orders where total > 900)
group by name order by spent desc limit 10
"""


def work():
    trees = [sqlglot.parse_one(QUERY.format(n=n), read="postgres") for n in range(4)]
    result = [optimize(tree, schema=SCHEMA).sql("duckdb", pretty=True) for tree in trees]
    return hashlib.sha256(repr(result).encode()).hexdigest()[:16]


if __name__ == "__main__":
    print(work())
