"""FastAPI and pydantic read signatures and annotations, and resolve names in the frame that defines a model."""

from tests.libraries.harness import needs, same


@needs("fastapi", "httpx")
def test_routes_and_dependencies_keep_their_signatures(project):
    run = same(
        project,
        """
        import functools, json
        from fastapi import Depends, FastAPI, HTTPException
        from fastapi.testclient import TestClient
        from pydantic import BaseModel

        def counted(function):
            @functools.wraps(function)
            def wrapper(*args, **kwargs):
                return {"counted": function(*args, **kwargs)}
            return wrapper

        def at_least(minimum):
            status = 403
            def check(level: int = 0):
                if not any(level >= each for each in minimum):
                    raise HTTPException(status)
                return level
            return check

        def create(prices):
            app = FastAPI()
            currency = "EUR"

            class Order(BaseModel):
                items: list[str]

            @app.post("/total")
            async def total(order: Order, level: int = Depends(at_least([2]))):
                "Adds up an order."
                return {"total": sum(prices[item] for item in order.items), "currency": currency, "level": level}

            @app.get("/cheap")
            @counted
            def cheap(limit: int = 2):
                return sorted(name for name in prices if prices[name] <= limit)

            return app

        client = TestClient(create({"tea": 2, "cake": 5}))
        print(client.post("/total?level=2", json={"items": ["tea", "cake"]}).json())
        print(client.post("/total?level=1", json={"items": []}).status_code)
        print(client.get("/cheap?limit=9&prices=1&currency=USD").json())
        print(client.post("/total?level=x", json={"items": 3}).json())
        print(json.dumps(client.app.openapi()))
        """,
    )
    assert run.lines[:3] == ["{'total': 7, 'currency': 'EUR', 'level': 2}", "403", "{'counted': ['cake', 'tea']}"]
    assert run.functions() >= {"at_least", "create"}
    assert run.rewrites_in("fastapi") and run.rewrites_in("starlette")


@needs("pydantic")
def test_models_resolve_local_names_and_validators_keep_their_signatures(project):
    run = same(
        project,
        """
        from __future__ import annotations
        from typing import Annotated
        from pydantic import AfterValidator, BaseModel, Field, TypeAdapter, ValidationError
        from pydantic import field_validator, validate_call

        def model(banned):
            limit = 3
            Name = Annotated[str, Field(max_length=limit)]

            class Tag(BaseModel):
                name: Name

            class Post(BaseModel):
                tags: list[Tag]

                @field_validator("tags")
                @classmethod
                def allowed(cls, tags):
                    if any(tag.name in banned for tag in tags):
                        raise ValueError(f"banned, limit {limit}")
                    return tags

            return Post

        def adapted(values, factor):
            def scale(value):
                return value * factor
            Scaled = Annotated[int, AfterValidator(scale)]
            adapter = TypeAdapter("Scaled")
            return scale(1), tuple(adapter.validate_python(value) for value in values)

        @validate_call
        def span(*args: int, **kwargs: int):
            low, high = args
            return sum(tuple(number for number in range(low, high, kwargs.get("step", 1))))

        def problems(call, *args, **kwargs):
            try:
                return call(*args, **kwargs)
            except ValidationError as error:
                return "; ".join(each["msg"] for each in error.errors())

        Post = model({"bad"})
        for name in "ok", "bad", "long":
            print(problems(Post, tags=[{"name": name}]))
        print(adapted(["1", 2], 10), span("1", "6", step="2"))
        print(problems(span, "x", 2), Post.model_json_schema())
        """,
    )
    assert run.lines[:4] == [
        "tags=[Tag(name='ok')]",
        "Value error, banned, limit 3",
        "String should have at most 3 characters",
        "(10, (10, 20)) 9",
    ]
    assert run.functions() >= {"span", "problems"}  # in `adapted`, pydantic could find `scale` in a fused loop
    assert run.rewrites_in("pydantic")
