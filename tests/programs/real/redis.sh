#!/bin/sh
# usage: redis.sh [RECORDER...], in a network namespace of its own
# Loads a server, has it fork to save, and shuts it down.
set -e
ask() {
    redis-cli -h 127.0.0.1 -p 7379 "$@"
}

"$@" redis-server --bind 127.0.0.1 --port 7379 --dir . --dbfilename test.rdb --save '' --logfile redis.log \
    --io-threads 2 --enable-debug-command local &
until ask ping 2>/dev/null; do
    kill -0 $!
    sleep 0.05
done
redis-benchmark -h 127.0.0.1 -p 7379 -n 48000 -c 8 -P 16 -t set,get,incr,lpush --csv | cut -d, -f1
ask eval 'for i = 1, 50000 do redis.call("set", "key" .. i, i) end return redis.call("dbsize")' 0
ask get counter:__rand_int__
ask llen mylist
ask debug digest
ask bgsave
until ask info persistence | grep -q rdb_bgsave_in_progress:0; do
    sleep 0.05
done
ask info persistence | grep rdb_last_bgsave_status
ask flushall async
kill "$(ask info server | sed -n 's/^process_id:\([0-9]*\).*/\1/p')"
wait $!
rm test.rdb
