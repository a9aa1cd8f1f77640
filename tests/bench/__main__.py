"""`make bench`. docs/benchmarks.md explains each figure."""

import os
import sys
import tempfile
from functools import partial
from pathlib import Path

from tests.bench import api, focus, governance, history, proxy, retention, scale, speed


def main(data, *only):
    parts = {"retention": lambda: retention.report(Path(data)), **speed.PARTS, **proxy.PARTS}
    parts |= api.PARTS
    parts |= {
        name: partial(part, Path(data))
        for name, part in (history.PARTS | focus.PARTS | governance.PARTS | scale.PARTS).items()
    }
    if unknown := set(only) - set(parts):
        sys.exit(f"no part {', '.join(unknown)}; the parts are {', '.join(parts)}")
    for name in only or parts:
        with tempfile.TemporaryDirectory() as folder:
            os.environ["FOCUSA_HOME"] = folder
            print(f"\n== {name}", flush=True)
            parts[name]()


main(*sys.argv[1:])
