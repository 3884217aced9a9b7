"""SQLAlchemy caches a lambda statement by its code object, and takes the parameters from its cells."""

from tests.libraries.harness import needs, same

pytestmark = needs("sqlalchemy")

SHOP = """
    from sqlalchemy import create_engine
    from sqlalchemy.orm import DeclarativeBase, Mapped, Session, mapped_column

    class Base(DeclarativeBase):
        pass

    class Item(Base):
        __tablename__ = "item"
        id: Mapped[int] = mapped_column(primary_key=True)
        price: Mapped[int]

    engine = create_engine("sqlite://")
    Base.metadata.create_all(engine)
    session = Session(engine)
    session.add_all(Item(id=number, price=number * 10) for number in range(1, 6))
"""


def test_lambda_statements_take_new_values_on_each_call(project):
    run = same(
        project,
        """
        from shop import Item, session
        from sqlalchemy import and_, lambda_stmt, select
        from sqlalchemy.orm import with_loader_criteria

        def dearer(limit):
            statement = lambda_stmt(lambda: select(Item.id).where(Item.price > limit))
            return tuple(row.id for row in session.execute(statement))

        def between(bounds):
            low, high = min(bound for bound in bounds), max(bound for bound in bounds)
            statement = lambda_stmt(lambda: select(Item.id))
            statement += lambda s: s.where(Item.price >= low)
            statement += lambda s: s.where(Item.price <= high)
            return session.scalars(statement).all()

        def literal_on_each_branch(cheap):
            if cheap:
                limit = 15
            else:
                limit = 35
            ids = session.scalars(lambda_stmt(lambda: select(Item.id).where(Item.price < limit)))
            return sum(tuple(id for id in ids))

        def one_literal():
            limit = 25
            return session.scalars(lambda_stmt(lambda: select(Item.id).where(Item.price < limit))).all()

        def made_by_a_helper(first, second):
            def statement(wanted):
                return lambda_stmt(lambda: select(Item.price).where(Item.id == wanted))
            return session.scalar(statement(first)), session.scalar(statement(second))

        def generator_inside(limit):
            statement = lambda_stmt(
                lambda: select(Item.id).where(and_(*(column > limit for column in (Item.id, Item.price))))
            )
            return sorted(id for id in session.scalars(statement))

        def with_criteria(limit):
            only = with_loader_criteria(Item, lambda cls: cls.price > limit)
            return list(item.id for item in session.scalars(select(Item).options(only)))

        print(dearer(30), dearer(40))
        print(between([30, 10]), between([40, 50]))
        print(literal_on_each_branch(True), literal_on_each_branch(False))
        print(one_literal(), one_literal())
        print(made_by_a_helper(1, 2), made_by_a_helper(3, 4))
        print(generator_inside(3), generator_inside(4))
        print(with_criteria(30), with_criteria(40))
        """,
        shop=SHOP,
    )
    assert run.lines == [
        "(4, 5) (5,)",
        "[1, 2, 3] [4, 5]",
        "1 6",
        "[1, 2] [1, 2]",
        "(10, 20) (30, 40)",
        "[4, 5] [5]",
        "[4, 5] [5]",
    ]
    assert run.functions() >= {"dearer", "between", "literal_on_each_branch", "generator_inside", "with_criteria"}
    assert run.rewrites_in("sqlalchemy")
