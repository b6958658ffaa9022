# shellcheck shell=bash
# Asks the command itself, and so is never out of date. What it does not know is a file's name.
_spate() {
    local line=${COMP_LINE:0:COMP_POINT} words=''
    if ((COMP_CWORD == 1)); then
        words=$("$1" --help | sed -n 's/^  \([a-z0-9]\+\)  .*/\1/p')
    elif [[ $line =~ \ (--[a-z-]+)[\ =][a-z0-9-]*$ && $2 != -* ]]; then
        words=$("$1" "${COMP_WORDS[1]}" --help 2>/dev/null |
            sed -n "s/^  ${BASH_REMATCH[1]}=\([^ ]*|[^ ]*\).*/\1/p" | tr '|' ' ')
    elif [[ $2 == -* ]]; then
        words=$("$1" "${COMP_WORDS[1]}" --help 2>/dev/null |
            sed -n 's/^  \(-., \)\?\(--[a-z0-9-]\+\).*/\2/p')
    fi
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "${2#=}")
}
complete -o default -F _spate spate spate-mpi
