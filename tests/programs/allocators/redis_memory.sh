#!/bin/sh
# usage: redis_memory.sh SERVER [RECORDER...], in a network namespace of its own
# Fills the server with keys of several kinds, and prints the most memory that it has used by its own count.
set -e
server=$1
shift
ask() {
    redis-cli -s server.sock "$@"
}

"$@" "$server" --port 0 --unixsocket server.sock --dir . --save '' --logfile server.log --enable-debug-command yes &
until ask ping >/dev/null 2>&1; do
    kill -0 $!
    sleep 0.05
done
ask debug populate 200000 key 10 >/dev/null
redis-benchmark -s server.sock -n 5000 -r 100000 -c 2 -P 16 -t lpush,hset,zadd,sadd,lpop >/dev/null
ask info memory | sed -n 's/^used_memory_peak:\([0-9]*\).*/\1/p'
ask flushall >/dev/null
ask shutdown nosave
wait $!
