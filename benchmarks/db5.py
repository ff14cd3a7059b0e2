"""The whole default command on GRNmap's db5 workbook, with ten seeds."""

import json
import tempfile
from pathlib import Path

from benchmarks.common import DB5, run_command

BEST_KNOWN = 0.6993


def main():
    with tempfile.TemporaryDirectory() as folder:
        run_command("fit", DB5, "-o", folder)  # compiles, if need be
        reached = 0
        for seed in range(10):
            seconds, megabytes = run_command("fit", DB5, "-o", folder, "--overwrite", "--seed", seed)
            saved = json.loads(Path(folder, "fit.json").read_bytes())
            reached += saved["objective"] <= BEST_KNOWN
            print(f"seed {seed}: J = {saved['objective']:.5f}, {seconds:.1f} s, {megabytes:.0f} MB")
    print(f"{reached} of 10 seeds reached J <= {BEST_KNOWN}")


if __name__ == "__main__":
    main()
