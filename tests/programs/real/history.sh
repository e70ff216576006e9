#!/bin/sh
# Makes a repository, packs it on two threads, clones it and searches it.
set -e
export GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1
export GIT_AUTHOR_NAME=A GIT_AUTHOR_EMAIL=a@example.invalid GIT_AUTHOR_DATE='2020-01-01 00:00Z'
export GIT_COMMITTER_NAME=A GIT_COMMITTER_EMAIL=a@example.invalid GIT_COMMITTER_DATE='2020-01-01 00:00Z'
rm -rf origin clone
git init -q -b main origin
cd origin
for step in 1 2 3 4 5; do
    seq "$step" "$step" 200000 | split -l 5000
    git add .
    git commit -q -m "Step $step"
done
git -c pack.threads=2 repack -adfq
git clone -q --no-local . ../clone
cd ../clone
git fsck
git log --format='%H %s' --shortstat
git grep --threads 2 -c 77777
git checkout no-such-branch
