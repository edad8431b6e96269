# shellcheck shell=bash
# Runs a series of checks to its end, so that one run shows every failure.

failed_checks=()

# check NAME COMMAND...
check() {
    local name=$1
    shift
    say "$name"
    "$@" || failed_checks+=("$name")
}

report_checks() {
    ((${#failed_checks[@]} == 0)) || die "failed:$(printf '\n  %s' "${failed_checks[@]}")"
}
