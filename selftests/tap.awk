# SPDX-License-Identifier: GPL-2.0-only
# Counts the tests in TAP, nested or not. The kernel's runner exits 0 whatever happens, so this
# is what judges: a failure, a skip, or fewer results than were planned fails the run.

function close_plan(level) {
	if (planned[level] + 0 != seen[level] + 0) {
		print "error: " planned[level] + 0 " results were planned, and " seen[level] + 0 " came"
		failed++
	}
	delete planned[level]
	seen[level] = 0
}

{ level = sub(/^# /, "") }

/^1\.\.[0-9]+/ {
	# A plan comes before its results or after them.
	if (level in planned)
		close_plan(level)
	planned[level] = substr($1, 4) + 0
}

/^(not )?ok / {
	seen[level]++
	bad = /^not/ || /# SKIP/
	if (bad)
		print "failed: " $0
	# The runner's line for a program counts only if no test in it explains a failure.
	if (level || !inner || (bad && !inner_bad)) {
		passed += !bad
		failed += bad
	}
	inner = level
	inner_bad = level && (inner_bad || bad)
	if (!level)
		close_plan(1)
}

END {
	close_plan(1)
	close_plan(0)
	failed += !passed && !failed
	print passed + 0 " passed, " failed + 0 " failed"
	exit failed > 0
}
