"""Convert a reStructuredText manual to HTML.
Needs: docutils==0.23.2
"""

import hashlib

from docutils.core import publish_parts

SECTION = """
Command {n}
==========

Runs the *next* job with ``--level {n}``; see `Command 0`_ and the footnote [#]_.

:Default: **off**
:Since: 1.{n}

- Reads the queue.
- Writes a report.

.. note:: A failed job is tried again.

====== =======
Status Meaning
====== =======
0      done
{n:<6} failed
====== =======

.. [#] Levels start at zero.
"""
TEXT = ".. contents::\n" + "".join(SECTION.format(n=n) for n in range(18))


def work():
    result = publish_parts(TEXT, writer="html5", settings_overrides={"_disable_config": True})["body"]
    return hashlib.sha256(repr(result).encode()).hexdigest()[:16]


if __name__ == "__main__":
    print(work())
