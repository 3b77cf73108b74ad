#!/usr/bin/env bash
# Runs every fuzz target in the module, one after another, and names those that failed.
# Usage: ops/fuzz.sh [FUZZTIME]    for each target; a duration such as 10s, or a count such as 100x
set -euo pipefail

fuzztime=${1:-10s}
if ! [[ $fuzztime =~ ^(([0-9]+(ms|s|m|h))+|[0-9]+x)$ ]]; then
	echo "error: $fuzztime is no fuzz time; give a duration such as 10s, or a count such as 100x" >&2
	exit 2
fi
cd "$(dirname "$0")/.."
export CGO_ENABLED=0

# Reading the sources spares linking the tests of packages that have no target.
files=$(go list -f '{{range .TestGoFiles}}{{$.Dir}}/{{.}}{{"\n"}}{{end}}{{range .XTestGoFiles}}{{$.Dir}}/{{.}}{{"\n"}}{{end}}' ./...)
count=0 failed=()
while IFS= read -r file; do
	for target in $(sed -n 's/^func \(Fuzz[A-Za-z0-9_]*\)(.*/\1/p' "$file"); do
		package=.$(dirname "${file#"$PWD"}")
		echo "== $package $target"
		count=$((count + 1))
		# By default Go may spend a minute shrinking each new input, and tries no other meanwhile.
		go test -run '^$' -fuzz "^$target\$" -fuzztime "$fuzztime" -fuzzminimizetime 100x "$package" </dev/null || failed+=("$package $target")
	done
done <<<"$files"

if [ "$count" -eq 0 ]; then
	echo "error: no fuzz target was found; run this in a whole checkout" >&2
	exit 1
elif [ ${#failed[@]} -gt 0 ]; then
	printf 'error: %s failed; its input is in testdata/fuzz there, so keep that as a test\n' "${failed[@]}" >&2
	exit 1
fi
echo "$count targets ran for $fuzztime each, and none failed."
