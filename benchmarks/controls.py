"""The command that fits 100 random networks to GRNmap's db5 workbook. A first argument changes the count."""

import json
import sys
import tempfile
from pathlib import Path

from benchmarks.common import DB5, run_command


def main(count=100):
    with tempfile.TemporaryDirectory() as folder:
        run_command("fit", DB5, "-o", folder)
        for keep in ("edges", "degrees"):
            options = "--count", count, "--keep", keep, "--overwrite"
            seconds, megabytes = run_command("analyze", "random-networks", folder, *options)
            saved = json.loads(Path(folder, "analyses", "random-networks", "analysis.json").read_bytes())
            print(f"--keep {keep}: {seconds:.0f} s, {megabytes:.0f} MB. {saved['summary']}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
