"""`make stress`. docs/failures.md explains each scenario."""

import subprocess
import sys
import time

# Each is a module, with the command that it runs under.
SCENARIOS = {"kills": (), "disk": ("unshare", "-rm"), "clock": (), "parallel": (), "marathon": ()}
HUNG_SECONDS = 600


def passes(name):
    print(f"\n== {name}", flush=True)
    began = time.monotonic()
    command = [*SCENARIOS[name], sys.executable, "-u", "-m", f"tests.stress.{name}"]
    failed = subprocess.run(command, timeout=HUNG_SECONDS).returncode
    print(f"{'FAILED' if failed else 'passed'} in {time.monotonic() - began:.0f} s")
    return not failed


def main(*only):
    if unknown := set(only) - set(SCENARIOS):
        sys.exit(f"no scenario {', '.join(unknown)}; the scenarios are {', '.join(SCENARIOS)}")
    if failed := [name for name in only or SCENARIOS if not passes(name)]:
        sys.exit(f"\nFAILED: {', '.join(failed)}")


main(*sys.argv[1:])
