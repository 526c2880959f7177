# shellcheck shell=bash
# Completion for framelane. Options and stages come from the program itself, so they cannot go stale.

# The first word of each indented line.
_framelane_names()
{
    sed -n 's/^  \([a-z0-9]*\).*/\1/p'
}

# The options on a help text's usage and indented lines, but for those quoted from other commands.
_framelane_options()
{
    sed -n 's/"[^"]*"//g; /^\(Usage\|  \)/p' | grep -oE '[ [(]--?[a-z][a-z_-]*' | tr -d ' [('
}

_framelane()
{
    local word=${COMP_WORDS[COMP_CWORD]} command=${COMP_WORDS[1]} choices='' prefix=''
    local commands='batch bench devices inspect join plan preview report stages study'

    # bash splits a chain at = : and @, so go back to where it begins.
    local first=$COMP_CWORD
    while ((first > 2)) && [[ ${COMP_WORDS[first - 1]} == [=:@] || ${COMP_WORDS[first]} == [=:@]* ]]; do
        first=$((first - 1))
    done

    case ${COMP_WORDS[first - 1]} in
    --place) choices='auto cpu gpu' ;;
    --isa) choices='c avx2 avx512' ;;
    -hwaccel) choices='auto cuda none' ;;
    --without) choices='fuse resident pinned streams batch overlap graph shared all' ;;
    --gpu-api) choices='auto cuda vulkan' ;;
    -vf | stages) choices=$("$1" stages | _framelane_names) ;;
    study) choices=$("$1" help study | _framelane_names) ;;
    help) choices=$commands ;;
    *) ((COMP_CWORD > 1)) || choices=$commands ;;
    esac
    if ((first < COMP_CWORD)); then
        [[ $word == *,* ]] || choices=''
    elif [[ $word == -* ]]; then
        choices=$("$1" help "$command" | _framelane_options)
        if [[ $command == batch || $command == plan ]]; then # they take a transcode's too
            choices+=" $("$1" help | _framelane_options | grep -vxE -e '-i|--(part|report|switch|trace|version)')"
        fi
    fi
    [[ $word == *,* ]] && prefix=${word%,*},
    [[ ${COMP_WORDS[COMP_CWORD - 1]} == @ ]] && prefix=@$prefix # bash replaces the @ too
    mapfile -t COMPREPLY < <(compgen -P "$prefix" -W "$choices" -- "${word##*,}" | sort -u)
}

complete -o default -F _framelane framelane
