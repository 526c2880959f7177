# shellcheck shell=bash
# Completion for framelane. Options and stages come from the program itself, so they cannot go stale.

_framelane()
{
    local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]} choices='' prefix=''
    case $before in
    --place) choices='auto cpu gpu' ;;
    --isa) choices='c avx2 avx512' ;;
    -hwaccel) choices='cuda none' ;;
    --without) choices='fuse resident pinned overlap graph' ;;
    -vf | stages) choices=$("$1" stages | sed -n 's/^  \([a-z0-9]*\).*/\1/p') ;;
    *)
        if [[ $word == -* ]]; then
            choices=$("$1" help "${COMP_WORDS[1]}" | grep -oE '(^|[ [])--?[a-z][a-z_-]*' | tr -d ' [')
        elif ((COMP_CWORD == 1)); then
            choices='batch bench devices join plan preview report stages study'
        fi
        ;;
    esac
    [[ $word == *,* ]] && prefix=${word%,*},
    mapfile -t COMPREPLY < <(compgen -P "$prefix" -W "$choices" -- "${word##*,}" | sort -u)
}

complete -o default -F _framelane framelane
