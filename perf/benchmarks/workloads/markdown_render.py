"""Render a Markdown manual with lists, tables, links and code as HTML.
Needs: markdown-it-py==4.4.0
"""

import hashlib

from markdown_it import MarkdownIt

SECTION = """
## Step {n}

Open the *settings* page, choose **Export** and read [the notes](notes/{n}.html "Notes") on `--format`.

1. Pick a folder
   - local, or
   - _shared_ with the team
2. Confirm

> Large exports take a while &mdash; keep the window open.

| Option | Default |
|---|--:|
| `limit` | {n} |

```sh
export --limit {n}
```
"""
TEXT = "".join(SECTION.format(n=n) for n in range(80))
RENDERER = MarkdownIt("commonmark").enable("table")


def work():
    result = RENDERER.render(TEXT)
    return hashlib.sha256(repr(result).encode()).hexdigest()[:16]


if __name__ == "__main__":
    print(work())
