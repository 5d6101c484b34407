.PHONY: test-faults

# The race detector would make this hours long; `make test` runs a sample under it.
test-faults: tools ## Inject every fault at every vendor call of every type [TYPE=]
	$(if $(TYPE),,go test -count=1 -tags=mutants -run TestTheExplorer ./sdk/typetest)
	@packages=$(if $(TYPE),$$($(PROJECT) packages),./resource/...); \
	AWS_EC2_METADATA_DISABLED=true OUTBOARD_FAULTS=all go test -count=1 -v -p 3 -timeout 2h \
		-run 'TestHarness/^faults$$|TestHarness/-[0-9]/^faults$$' $$packages | awk -f tools/fault_tally.awk
