"""Validate orders against a JSON Schema with references and alternatives; some are invalid.
Needs: jsonschema==4.26.0
"""

import hashlib

from jsonschema import Draft202012Validator

LINE = {
    "type": "object",
    "required": ["sku", "quantity"],
    "properties": {
        "sku": {"type": "string", "pattern": "^[A-Z]{2}-[0-9]+$"},
        "quantity": {"type": "integer", "minimum": 1},
        "note": {"type": ["string", "null"], "maxLength": 40},
    },
    "additionalProperties": False,
}
VALIDATOR = Draft202012Validator(
    {
        "type": "object",
        "required": ["id", "status", "lines"],
        "properties": {
            "id": {"anyOf": [{"type": "string", "minLength": 4}, {"type": "integer"}]},
            "status": {"enum": ["open", "paid", "shipped"]},
            "lines": {"type": "array", "minItems": 1, "items": {"$ref": "#/$defs/line"}},
        },
        "$defs": {"line": LINE},
    }
)
ORDERS = [
    {
        "id": n if n % 2 else f"order-{n}",
        "status": ("open", "paid", "shipped")[n % 3],
        "lines": [{"sku": f"AB-{n + k}", "quantity": (n + k) % 29, "note": None} for k in range(1 + n % 5)],
    }
    for n in range(300)
]


def work():
    result = [(error.json_path, error.message) for order in ORDERS for error in VALIDATOR.iter_errors(order)]
    return hashlib.sha256(repr(result).encode()).hexdigest()[:16]


if __name__ == "__main__":
    print(work())
