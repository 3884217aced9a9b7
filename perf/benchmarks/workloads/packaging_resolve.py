"""Parse requirements and pick the newest release that each one allows, as an installer does.
Needs: packaging==26.4
"""

import hashlib

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name, parse_wheel_filename

ENVIRONMENT = {"python_version": "3.12", "sys_platform": "linux"}
LINES = [
    f"Some_Package.{n}[fast]>={n % 3}.{n % 5},<{3 + n % 2},!=2.{n % 7}.*"
    f'; python_version >= "3.{8 + n % 6}" and sys_platform != "win32"'
    for n in range(90)
]
RELEASES = [f"{major}.{minor}{tail}" for major in range(4) for minor in range(7) for tail in (".0rc1", ".0", ".1")]


def work():
    result = {}
    for line in LINES:
        requirement = Requirement(line)
        if requirement.marker.evaluate(ENVIRONMENT):
            project = canonicalize_name(requirement.name).replace("-", "_")
            wheels = [parse_wheel_filename(f"{project}-{release}-py3-none-any.whl") for release in RELEASES]
            result[project] = str(max(requirement.specifier.filter([wheel[1] for wheel in wheels])))
    return hashlib.sha256(repr(result).encode()).hexdigest()[:16]


if __name__ == "__main__":
    print(work())
