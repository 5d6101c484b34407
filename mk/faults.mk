.PHONY: test-explorer

# The explorer must first show that it can fail.
test-faults: tools $(if $(TYPE),,test-explorer)

test-explorer:
	$(QUICK_TEST) -tags=mutants -run TestTheExplorer ./sdk/typetest
