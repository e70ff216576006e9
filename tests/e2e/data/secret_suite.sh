#!/bin/sh
# A suite whose commands hold $SECRET. secret_suite.capture and secret_suite.json are what limpet 1.0.0 made of it:
#     SECRET=Hunter2 limpet check -o secret_suite.capture --save-baseline secret_suite.json -- sh secret_suite.sh
# Each test makes $MORE more allocations than it did then.
run() {
    count=$1
    shift
    ACTS="churn=$((count + ${MORE:-0}))" ./acts "$@"
}
long=$(printf '%0120d' 0)
run 100 --max-tokens 100
run 200 --token="$SECRET-a"
run 300 --token="$SECRET-b"
run 400 --token="$SECRET-a" slow
run 500 --password "$SECRET and $SECRET" input
run 600 -H "Authorization: Bearer $SECRET" "postgres://me:$SECRET@localhost/shop"
run 700 --api-key="$SECRET$long$long$SECRET" --fast
run 800 --api-key="$SECRET$long$long$SECRET" --slow
run 900 "$long" --secret="$long$SECRET"
run 1000 --secret="$SECRET-a" /srv/one/input
run 1100 --secret="$SECRET-b" /srv/two/input
