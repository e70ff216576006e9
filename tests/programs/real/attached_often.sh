#!/bin/sh
# usage: attached_often.sh LIMPET PROGRAM [ARG...]
# Runs the program, and attaches to its tree again and again until it ends. What limpet says goes to attach.log.
limpet=$1
shift
(
    cycle=0
    while kill -0 $$; do
        cycle=$((cycle + 1))
        "$limpet" attach -q --tree --waits --for 50ms -o "$cycle.limpet" $$
    done &
) >attach.log 2>&1
exec "$@"
