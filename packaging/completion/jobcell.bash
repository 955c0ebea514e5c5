# shellcheck shell=bash
# Commands and options come from --help, so they cannot fall behind the program.

_jobcell_offer() {
    mapfile -t COMPREPLY < <(compgen -W "$1" -- "${COMP_WORDS[COMP_CWORD]}")
}

_jobcell() {
    local program=${COMP_WORDS[0]/#\~\//$HOME/} command=${COMP_WORDS[1]} word=${COMP_WORDS[COMP_CWORD]}
    local before=${COMP_WORDS[COMP_CWORD - 1]} ids

    COMPREPLY=()
    if ((COMP_CWORD == 1)); then
        _jobcell_offer "$("$program" --help | awk '/^  [a-z]/ && !/by hand/ { print $1 }')"
    elif [[ " ${COMP_WORDS[*]:0:COMP_CWORD} " == *" -- "* ]]; then
        [[ $before != -- ]] || mapfile -t COMPREPLY < <(compgen -c -- "$word")
    elif [[ $word == -* ]]; then
        _jobcell_offer "$("$program" "$command" --help 2>/dev/null | awk '/^  --/ { print $1 }')"
    elif [[ $before == --backend ]]; then
        _jobcell_offer "dir tmpfs image quota lvm"
    elif [[ $before == --user ]]; then
        mapfile -t COMPREPLY < <(compgen -u -- "$word")
    elif [[ $before == @(exec|stage|fetch|destroy|show|report) ]]; then
        ids=$("$program" list 2>/dev/null)
        [[ $before != report ]] || ids+=$'\n'$("$program" history --last 50 2>/dev/null)
        _jobcell_offer "$(awk '$1 != "ID" { print $1 }' <<<"$ids")"
    fi
}

complete -o default -F _jobcell jobcell
