"""Parse a lock file, edit it and write it back with its comments and layout.
Needs: tomlkit==0.15.3
"""

import hashlib

import tomlkit

ENTRY = """
[[package]]
name = "library-{n}"  # pinned
version = "1.{n}.0"
optional = false
groups = ["main", "test"]
files = [
    {{ file = "library-{n}.tar.gz", size = {n}512 }},
]

[package.dependencies]
base = ">=2.{n}"
"""
TEXT = "".join(ENTRY.format(n=n) for n in range(1, 90))


def work():
    document = tomlkit.parse(TEXT)
    for package in document["package"]:
        package["version"] = package["version"].replace("1.", "2.", 1)
        package["groups"].append("docs")
        package["dependencies"]["extra"] = "*"
    result = tomlkit.dumps(document), document.unwrap()
    return hashlib.sha256(repr(result).encode()).hexdigest()[:16]


if __name__ == "__main__":
    print(work())
