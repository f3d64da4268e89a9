"""Parses and sums up a made-up web log. The argument is how many batches of it to compress."""
import collections
import json
import re
import sys
import zlib

REQUEST = re.compile(r"(\w+) /(\w+)/(\d+)")


def make_lines(count: int) -> list[str]:
    return [json.dumps({"request": f"GET /shop{i % 97}/{i * 7919 % 10007}", "bytes": i % 1500}) for i in range(count)]


def bytes_by_shop(lines: list[str]) -> collections.Counter[str]:
    totals: collections.Counter[str] = collections.Counter()
    for line in lines:
        entry = json.loads(line)
        if match := REQUEST.match(entry["request"]):
            totals[match.group(2)] += entry["bytes"]
    return totals


def main() -> None:
    lines = make_lines(30000)
    batch = "\n".join(lines[:100]).encode()
    archived = sum(len(zlib.compress(batch)) for _ in range(int(sys.argv[1])))
    print(bytes_by_shop(lines).most_common(1), archived)


main()
