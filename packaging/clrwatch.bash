# shellcheck shell=bash
# Completion for clrwatch. Commands and options come from the program's own help.

_clrwatch_offer() {
    mapfile -t COMPREPLY < <(compgen -W "$1" -- "$2")
}

_clrwatch() {
    local program=$1 word=$2 previous=$3 command=${COMP_WORDS[1]} help i
    COMPREPLY=()
    if ((COMP_CWORD == 1)); then
        _clrwatch_offer "--help --version $("$program" --help | sed -n 's/^  \([a-z-]\+\) .*/\1/p')" "$word"
        return
    fi
    for ((i = 2; i < COMP_CWORD; i++)); do
        if [[ $command == run && ${COMP_WORDS[i]} == -- ]]; then
            _command_offset $((i + 1))
            return
        fi
    done

    help=$("$program" "$command" --help 2>/dev/null) || return
    [[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD - 2]}
    if [[ $previous == --profile ]]; then
        _clrwatch_offer "light standard detailed" "$word"
    elif [[ $word == -* ]]; then
        _clrwatch_offer "--help $(sed -n 's/^  \(--[a-z0-9-]\+\).*/\1/p' <<<"$help")" "$word"
    elif [[ $help =~ $'\n'"  $previous "([a-z]+(\|[a-z]+)+)$'\n' ]]; then
        _clrwatch_offer "${BASH_REMATCH[1]//|/ }" "$word"
    elif [[ $previous != --* && ${help%%$'\n'*} == *PID* ]]; then
        _clrwatch_offer "$(grep -ls libcoreclr.so /proc/[0-9]*/maps | cut -d/ -f3)" "$word"
    fi
}

complete -o default -F _clrwatch clrwatch
