.PHONY: test-live bench-snyk

SNYK_PACKAGE := ./resource/snyk/coderepositorytarget

test-live: ## Run a target's life cycle in a real Snyk organisation (see manual/snyk.md)
	go test -count=1 -v -timeout 2h -tags=live -run '^TestLive$$' $(SNYK_PACKAGE)

# Virtual time is for tests only, so these figures are not among the Go benchmarks.
bench: bench-snyk
bench-snyk:
	go test -count=1 -v -tags=bench -run '^TestSpeedOf(Noticing|500)' $(SNYK_PACKAGE)
