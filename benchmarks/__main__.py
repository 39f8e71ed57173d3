"""`python -m benchmarks [NAME...]` runs the named benchmarks, or all of them."""

import argparse
from importlib import import_module

NAMES = ("uploads", "chart", "footprint", "fidelity", "training", "features", "follow_up", "scale")

parser = argparse.ArgumentParser(prog="python -m benchmarks")
parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(NAMES))
names = parser.parse_args().names or NAMES
if unknown := set(names) - set(NAMES):
    parser.error(f"there is no benchmark {', '.join(unknown)}")
for name in names:
    print(f"\n## {name}\n", flush=True)
    import_module(f"benchmarks.{name}").main()
