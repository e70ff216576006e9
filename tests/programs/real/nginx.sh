#!/bin/sh
# usage: nginx.sh [RECORDER...], in a network namespace of its own
# Fetches compressed pages from two workers, has the master replace them, fetches again, and shuts it down.
set -e
configure() {
    cat >nginx.conf <<END
daemon off;
worker_processes 2;
pid nginx.pid;
lock_file nginx.lock;
error_log stderr warn;
events {}
http {
    access_log off;
    client_body_temp_path temp;
    fastcgi_temp_path temp;
    proxy_temp_path temp;
    scgi_temp_path temp;
    uwsgi_temp_path temp;
    gzip on;
    gzip_types text/plain;
    server {
        listen 127.0.0.1:7080 reuseport;
        location /generation { return 200 "$1"; }
        location / { return 200 "\$uri $(seq -s ' ' 900)"; }
    }
}
END
}

fetch() {
    curl -q --silent --fail --noproxy '*' --compressed --header 'Connection: close' "http://127.0.0.1:7080/$1"
}

load() {
    until [ "$(fetch generation)" = "$1" ]; do
        kill -0 $!
        sleep 0.05
    done
    fetch 'page[1-1500]' | cksum
}

configure first
"$@" nginx -p "$PWD" -c nginx.conf &
load first
configure second
kill -HUP "$(cat nginx.pid)"
load second
kill -QUIT "$(cat nginx.pid)"
wait $!
