"""The targets that kiln reads from a list as people type it."""

import re

from harness import run


def planned(text, *more, env=None):
    rules = run("kiln", "plan", "KILN_LIBS=demo", "KILN_BUILD=absent", "demo.sources=a.cu", f"demo.targets={text}", *more, env=env)
    return re.findall(r"^absent/kiln/demo/(\S+)/a\.cu\.image:", rules, re.M)
