#!/bin/sh
# One long file in N parts with GNU parallel, then joined:
#
#     parallel-parts.sh 8 in.mkv whole.mkv -vf denoise -crf 20
#
# If a part fails or is killed, run the same command again: a finished part returns at once.
# $PARALLEL holds parallel's own options, such as "--jobs 2", or "--sshlogin a,b --workdir ." for
# machines that share this folder. The parts stay in OUTPUT.parts. -y replaces an earlier result.
set -eu

if [ $# -lt 3 ] || ! [ "$1" -ge 1 ] 2>/dev/null; then
    echo "usage: parallel-parts.sh N INPUT OUTPUT [OPTIONS...]" >&2
    exit 2
fi
count=$1 input=$2 output=$3
shift 3
framelane=${FRAMELANE:-framelane}

mkdir -p -- "$output.parts"
seq "$count" |
    parallel --quote "$framelane" -i "$input" "$@" --part "{}/$count" "$output.parts/{}.mkv"

# Parts are named one by one, since a run with a greater N may have left more.
case " $* " in *" -y "*) set -- -y ;; *) set -- ;; esac
for k in $(seq "$count"); do
    set -- "$@" "$output.parts/$k.mkv"
done
"$framelane" join "$@" --out "$output"
