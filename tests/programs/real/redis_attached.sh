#!/bin/sh
# usage: redis_attached.sh LIMPET..., in a network namespace of its own
# Attaches 20 times to a server under load. After each, it prints the server's number of files and its address space.
set -e
ask() {
    redis-cli -h 127.0.0.1 -p 7379 "$@"
}

redis-server --bind 127.0.0.1 --port 7379 --dir . --save '' --logfile redis.log --io-threads 2 &
server=$!
until ask ping >/dev/null 2>&1; do
    sleep 0.05
done
while [ ! -e enough ]; do
    redis-benchmark -h 127.0.0.1 -p 7379 -n 16000 -c 8 -P 16 -t incr,set,get --csv >/dev/null
    echo >>rounds
done &
load=$!
for cycle in $(seq 20); do
    "$@" attach -q --for 200ms --zone processCommand --zone 'dict*' -o "$cycle.limpet" "$server"
    # Sockets close while find looks.
    files=$(find "/proc/$server/fd" -type l ! -lname 'socket:*' 2>/dev/null | wc -l)
    echo "$files $(grep VmSize "/proc/$server/status")"
done
touch enough
wait "$load"
[ "$(ask get counter:__rand_int__)" = $((16000 * $(wc -l <rounds))) ]
ask shutdown nosave
wait "$server"
