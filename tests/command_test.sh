#!/usr/bin/env bash
# command_test.sh QSLASH MPIRUN [GAUGE_FOLDER]: uses the qslash command as a user would.
set -uo pipefail
command=$(realpath "$1") mpirun=$2 gauge_files=${3:+$(realpath "$3")}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work" || exit
export OMP_NUM_THREADS=1 XDG_CACHE_HOME=$work/cache
failures=0

qslash() { "$command" "$@"; }
on_two_ranks() { "$mpirun" --allow-run-as-root --oversubscribe -n 2 "$@"; }

failed() {
    echo "FAILED: $1"
    cat stderr
    failures=$((failures + 1))
}

# exits STATUS NAME COMMAND...: keeps the command's standard output in the file NAME.
exits() {
    local wanted=$1 name=$2
    shift 2
    "$@" >"$name" 2>stderr
    local status=$?
    ((status == wanted)) || failed "$* gave status $status, not $wanted"
}

# holds EXPRESSION NAME...: a Python expression about the JSON in the named files.
holds() {
    python3 - "$@" 2>stderr <<'PYTHON' || failed "$1"
import json, math, sys
def close(a, b, tolerance):
    return len(a) == len(b) and all(math.isclose(x, y, rel_tol=tolerance) for x, y in zip(a, b))
reports = {name: json.load(open(name)) for name in sys.argv[2:]}
sys.exit(0 if eval(f"({sys.argv[1]})", {"close": close, **reports}) else f"reports: {reports}")
PYTHON
}

# refuses CAUSE COMMAND...: status 1, no results, and one message that holds CAUSE.
refuses() {
    local cause=$1
    shift
    exits 1 stdout "$@"
    [[ ! -s stdout && $(grep -c "^qslash: .*$cause" stderr) == 1 ]] || failed "$* should say '$cause' once, and no more"
}

small=(--lattice 4x4x4x8 --no-tune)
formula=(--gauge formula:1 "${small[@]}")

# The report, and the same correlator however the lattice is split and the mass is stated.
wilson=(solve "${formula[@]}" --source "1,2,3,5" --boundary "0.6+0.8i,1,-i,-1" --json)
exits 0 one qslash "${wilson[@]}" --kappa 0.125 --solver cg --precision single --output propagator --profile
exits 0 two on_two_ranks "$command" "${wilson[@]}" --mass 0 --grid 1x1x1x2
holds '{"plaquette", "pion", "iterations", "residual", "seconds", "backend", "fallback"} <= set(one)
    and (one["solver"], one["precision"]) == ("cg", "single") and 0 < one["residual"] <= 1e-10
    and len(one["pion"]) == 8 and one["pion"][0] == max(one["pion"]) and one["profile"][0]["calls"] > 0' one
holds 'close(one["pion"], two["pion"], 1e-7) and two["grid"] == [1, 1, 1, 2]' one two
(($(stat -c %s propagator) > 12 * 512 * 192)) || failed "the propagator file should hold 12 fields"

# Without splitting or twist the doublet's flavour 0 is a Wilson quark, and Mobius with b = 1, c = 0 is Shamir.
exits 0 doublet qslash "${wilson[@]}" --action doublet --mass 0 --mu 0 --epsilon 0
exits 0 shamir qslash solve "${formula[@]}" --action domain-wall --mass 0.3 --ls 2 --json
exits 0 mobius qslash solve "${formula[@]}" --action mobius --mass 0.3 --ls 2 --b5 1,1+0i --c5 0 --json
holds 'close(one["pion"], doublet["pion"], 1e-7) and close(shamir["pion"], mobius["pion"], 1e-7)' \
    one doublet shamir mobius

# Multigrid finds the same correlator, with its own levels or with the user's.
multigrid=("${wilson[@]}" --mass 0 --solver multigrid)
exits 0 chosen qslash "${multigrid[@]}"
exits 0 given on_two_ranks "$command" "${multigrid[@]}" --grid 1x1x1x2 --mg-blocks 2x2x2x2,1x1x1x2 --mg-vectors "16, 8" \
    --mg-setup-iterations 5,5 --mg-smoothing-steps 2 --mg-coarse-iterations 1,4
holds 'close(one["pion"], chosen["pion"], 1e-7) and close(one["pion"], given["pion"], 1e-7)
    and (chosen["solver"], chosen["fallback"], chosen["coarse_lattices"]) == ("multigrid", None, ["2x2x2x2"])
    and (given["coarse_lattices"], given["vectors"]) == (["2x2x2x4", "2x2x2x2"], [16, 8])
    and chosen["setup_seconds"] > 0 and chosen["iterations"] < given["iterations"] < one["iterations"]' one chosen given

# A field survives both formats, and a file gives its own extents.
exits 0 made qslash generate --gauge heatbath:5.7 --sweeps 5 "${small[@]}" --output field.ildg --json
exits 0 stdout qslash generate --gauge field.ildg --output field.nersc --no-tune
exits 0 ildg qslash info field.ildg --no-tune --json
exits 0 nersc on_two_ranks "$command" info field.nersc --no-tune --json
holds '(ildg["format"], nersc["format"]) == ("ildg", "nersc") and ildg["lattice"] == nersc["lattice"] == [4, 4, 4, 8]
    and 0.5 < made["plaquette"] < 0.7 and close([ildg["plaquette"], nersc["plaquette"]], [made["plaquette"]] * 2, 1e-13)' \
    made ildg nersc

# A solve that runs out of iterations shows how far it came, and saves nothing.
exits 2 missed qslash solve --gauge field.ildg --no-tune --kappa 0.14 --max-iterations 3 --output unfinished --json
holds 'not missed["converged"] and missed["residual"] > 1e-10 and len(missed["pion"]) == 8' missed
[[ ! -e unfinished ]] || failed "an unconverged propagator was saved"

exits 0 bench qslash bench wilson-hop-half-batch-32 clover-cg-32 hisq-multishift-32 wilson-propagator-16 \
    hisq-setup-16 --lattice 4x4x4x4 --sweeps 5 --no-tune --json
holds 'bench["device"] and len(bench["cases"]) == 5 and all("seconds" in case for case in bench["cases"].values())
    and bench["cases"]["clover-cg-32"]["residual"] <= 1.01e-10
    and 0 < bench["cases"]["hisq-setup-16"]["error"] <= 1e-3
    and bench["cases"]["hisq-multishift-32"]["reference_iterations"] > 0' bench

exits 0 masses qslash bench twisted-multigrid-32 --kappa 0.12,0.13 --mg-coarse-mu 0.01 --lattice 4x4x4x4 --sweeps 5 \
    --no-tune --json
holds 'list(masses["cases"]) == ["twisted-multigrid-32@0.12", "twisted-multigrid-32@0.13"]
    and all(case["solver"] == "multigrid" and case["setup_seconds"] > 0 and case["coarse_mu"] == 0.01
        and name[-4:] in case["action"] for name, case in masses["cases"].items())' masses

head -c 100000 field.ildg >truncated.ildg
refuses "truncated.ildg" qslash info truncated.ildg
refuses "odd" qslash solve --gauge unit --lattice 4x4x4x7 --mass 0.1
refuses "--lattice" qslash solve --gauge unit --mass 0.1
refuses "--mass.*nan" qslash solve "${formula[@]}" --mass nan
refuses "--csw.*wilson" qslash solve "${formula[@]}" --mass 0.1 --csw 1
refuses "--b5" qslash solve "${formula[@]}" --action mobius --mass 0.1 --ls 4 --b5 1,2,3
refuses "--source" qslash solve "${formula[@]}" --mass 0.1 --source 0,0,0,8
refuses "--output" qslash solve "${formula[@]}" --mass 0.1 --output ""
refuses "--mg-levels.*--solver multigrid" qslash solve "${formula[@]}" --mass 0.1 --mg-levels 2
refuses "--mg-blocks" qslash solve "${formula[@]}" --mass 0.1 --solver multigrid --mg-blocks 4x4x4
refuses "multigrid.*staggered" qslash solve "${formula[@]}" --action staggered --mass 0.1 --solver multigrid
refuses "no-such-case" qslash bench no-such-case
refuses "grid" on_two_ranks "$command" solve "${formula[@]}" --mass 0.1 --grid 1x1x1x3

# Each rank's own status, which mpirun would merge.
# shellcheck disable=SC2016 # the inner shell expands these
exits 0 statuses on_two_ranks sh -c '"$0" info missing.ildg; echo $?' "$command"
[[ $(<statuses) == $'1\n1' ]] || failed "every rank should exit with status 1"

if [[ -n $gauge_files ]]; then
    # nissa's twisted-mass correlator, from a source at t = 4.
    exits 0 twisted qslash solve --gauge "$gauge_files/lime/L4T8conf" --action twisted-mass --kappa 0.177 --mu 0.5 \
        --source 0,0,0,4 --tol 1e-13 --no-tune --json
    holds 'close(twisted["pion"], [1.623870099347471, 0.201430198980991, 0.021716524405923, 0.002625028283977835,
        0.0005548853965352146, 0.002446415241344439, 0.02239206687070342, 0.1999134341735028], 1e-9)' twisted
else
    echo "skipped the published correlator, which needs the folder of gauge files"
fi

((failures == 0))
