# Sums up Meson's testlog.json as "N passed, N failed", counting each GoogleTest case and each other test as one.

def count:
    # Several ranks may each print GoogleTest's summary, and the object keeps one.
    ([.stdout // "" | scan("\\[ +(PASSED|FAILED|SKIPPED) +\\] (\\d+) tests?\\b") | {(.[0]): (.[1] | tonumber)}] | add)
        as $cases
    | ({OK: "PASSED", SKIP: "SKIPPED"}[.result] // "FAILED") as $outcome
    # A crash or a time-out is a failure that no summary shows.
    | if $cases == null or ($outcome == "FAILED" and $cases.FAILED == null) then $cases + {($outcome): 1} else $cases end;

[inputs | count] as $tests
| def total($outcome): [$tests[][$outcome] // 0] | add;
(total("SKIPPED") | select(. > 0)
    | "\(.) skipped (tests that need a GPU, an instruction set, more ranks or -Dgauge_files=DIR)"),
"\(total("PASSED")) passed, \(total("FAILED")) failed"
