# shellcheck shell=bash
# Pipelines, subshells, jobs, traps, a coprocess and a loop that keeps the shell itself busy.
set -o pipefail
trap 'echo leaving' EXIT
trap 'echo got USR1' USR1
trap 'echo got URG' URG

declare -A squares
for ((i = 0; i < 30000; i++)); do
    squares[$((i % 100))]=$((i * i))
done
echo "${#squares[@]} ${squares[99]}"

seq 1000 | sort -rn | tail -n 1
yes | head -n 1
echo "${PIPESTATUS[@]}"
cat <(echo substituted) - <<<"$(echo nested)"
(exit 5) &
wait $!
echo "the job gave $?"
coproc { read -r line && echo "$line back" && read -r line; }
echo there >&"${COPROC[1]}"
read -r reply <&"${COPROC[0]}"
echo "$reply"
echo enough >&"${COPROC[1]}"
wait
kill -USR1 $$
kill -URG $$
trap -p
exec 3>file
ls /proc/self/fd
no-such-command
exit 3
