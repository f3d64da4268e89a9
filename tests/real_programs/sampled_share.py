"""Summarises what `prof info --json` wrote, and fails if too little or too much CPU time was sampled.

usage: sampled_share.py INFO_FILE LEAST_PERCENT
"""
import json
import sys
from pathlib import Path


def main() -> int:
    info = json.loads(Path(sys.argv[1]).read_text())
    least = float(sys.argv[2])
    sampled, used = info["sampled_cpu_seconds"], info["cpu_seconds"]
    percent = 100 * sampled / used if used else 0
    print(f"{percent:.1f}% of {used:.2f} s sampled, {info['samples']} samples, {info['lost_samples']} lost, "
          f"{info['processes']} processes, {info['complete_stacks']:.0%} of stacks complete")
    if percent >= least and sampled <= used:
        return 0
    print(f"{sampled} s is not from {least:g}% to 100% of {used} s", *info["warnings"], sep="\n")
    return 1


if __name__ == "__main__":
    sys.exit(main())
