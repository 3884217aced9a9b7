"""Clean, search and bucket a nested API response.
Needs: boltons==26.2.0
"""

import hashlib

from boltons.iterutils import bucketize, chunked, remap, research, unique
from boltons.strutils import camel2under, slugify

RESPONSE = [
    {
        "userId": n,
        "displayName": f"User Number {n}!",
        "homeAddress": {"cityName": f"City {n % 12}", "postCode": None if n % 4 else str(1000 + n)},
        "recentPosts": [{"postTitle": f"Post {k}", "likeCount": n * k % 50, "editedAt": None} for k in range(3)],
    }
    for n in range(500)
]


def tidy(path, key, value):
    if value is None:
        return False
    return camel2under(key) if isinstance(key, str) else key, value


def work():
    users = remap(RESPONSE, visit=tidy)
    popular = research(users, query=lambda path, key, value: key == "like_count" and value > 40)
    by_city = bucketize(users, key=lambda user: user["home_address"]["city_name"])
    pages = chunked(unique(slugify(user["display_name"]) for user in users), 25)
    result = popular, by_city, pages
    return hashlib.sha256(repr(result).encode()).hexdigest()[:16]


if __name__ == "__main__":
    print(work())
