"""The Balaji network's loops on the Gasch heat shock, from files to files: python -m benchmarks.loop_scan"""

import json
import resource
import tempfile
from pathlib import Path

from benchmarks.common import DATA, run_command

NETWORK, HEAT_SHOCK = DATA / "yeast" / "balaji2006_network.tsv", DATA / "yeast" / "gasch_hs1.tsv"


def main():
    with tempfile.TemporaryDirectory() as folder:
        inputs = ("--network", NETWORK, "--expression", HEAT_SHOCK)
        wall, peak = run_command("loops", "scan", *inputs, "--null-pairs", 9999, "--workers", 2, "-o", folder)
        print(json.loads((Path(folder) / "analysis.json").read_text())["summary"])
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu = usage.ru_utime + usage.ru_stime
    print(f"{wall:.1f} s (target 60), {cpu:.1f} CPU s, {peak:.0f} MB (target 1,000)")


if __name__ == "__main__":
    main()
