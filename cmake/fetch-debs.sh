#!/usr/bin/env bash
# Usage: fetch-debs.sh PREFIX PACKAGE...
# Unpacks Debian or Ubuntu packages, and what they need that is not installed, under PREFIX.
# It needs no root and changes nothing outside PREFIX.
set -euo pipefail
prefix=$1
shift
state=$prefix/apt
mkdir -p "$state/lists/partial" "$state/cache/archives/partial"
trap 'rm -rf "$state"' EXIT
options=(-qq -o "Dir::State::Lists=$state/lists" -o "Dir::Cache=$state/cache"
  -o Debug::NoLocking=1 -o "APT::Sandbox::User=$(id -un)" -o Acquire::Retries=3)

# One unreachable source must not stop the rest; a package that is really missing fails below.
apt-get "${options[@]}" update || true

# A -dev package links to its run-time package by a relative path, so that one is needed under PREFIX even
# when the system has it.
mapfile -t runtime < <(apt-cache "${options[@]:1}" show --no-all-versions "$@" |
  sed -n 's/^Depends: //p' | tr ',' '\n' | awk '$1 ~ /^lib/ && $2 == "(=" { print $1 }')
apt-get "${options[@]}" install --yes --download-only --reinstall --no-install-recommends "$@" "${runtime[@]}"
for package in "$state"/cache/archives/*.deb; do
  dpkg -x "$package" "$prefix"
done
