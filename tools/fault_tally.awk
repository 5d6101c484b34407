# Reads `go test -v`, keeps what a person needs of it, and adds up the fault explorer's counts.

/fault cases: [0-9]+ run, [0-9]+ violations/ { run += $(NF - 3); violations += $(NF - 1); next }
/^ *(=== |--- PASS|PASS$)/ || /no tests to run|no test files/ { next }
/^FAIL/ { failed = 1 }
{ print; fflush() }

END {
	printf "%d fault cases run, %d violations\n", run, violations
	exit failed || violations || !run
}
