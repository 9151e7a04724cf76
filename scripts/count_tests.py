"""Sums up Meson's testlog.json as "N passed, N failed", counting each GoogleTest case and each other test as one."""

import json
import re
import sys
from collections import Counter


def count(test):
    # Several ranks may each print GoogleTest's summary, and the dictionary keeps one.
    summary = re.findall(r"\[ +(PASSED|FAILED|SKIPPED) +\] (\d+) tests?\b", test.get("stdout") or "")
    cases = Counter({outcome: int(number) for outcome, number in summary})
    outcome = {"OK": "PASSED", "SKIP": "SKIPPED"}.get(test["result"], "FAILED")
    # A crash or a time-out is a failure that no summary shows.
    if not cases or (outcome == "FAILED" and not cases["FAILED"]):
        cases[outcome] += 1
    return cases


with open(sys.argv[1], encoding="utf-8") as log:
    total = sum((count(json.loads(line)) for line in log), Counter())
if total["SKIPPED"]:
    print(f"{total['SKIPPED']} skipped (tests that need a GPU, an instruction set, more ranks or -Dgauge_files=DIR)")
print(f"{total['PASSED']} passed, {total['FAILED']} failed")
