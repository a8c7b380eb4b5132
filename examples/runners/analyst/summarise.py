"""Summarises one column of a CSV file, as JSON."""

import argparse
import csv
import json
import statistics
import sys

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--column", required=True)
parser.add_argument("file")
args = parser.parse_args()

try:
    with open(args.file, newline="", encoding="utf-8-sig") as file:
        rows = csv.DictReader(file)
        if args.column not in (rows.fieldnames or []):
            sys.exit(f"There is no column {args.column!r}. The columns are {rows.fieldnames}.")
        values = [float(row[args.column]) for row in rows if row[args.column]]
    summary = {
        "count": len(values),
        "mean": statistics.fmean(values),
        "median": statistics.median(values),
        "min": min(values),
        "max": max(values),
    }
except (OSError, ValueError) as error:
    sys.exit(f"{args.file}: {error}")

print(json.dumps(summary))
