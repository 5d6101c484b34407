.PHONY: bench

BENCH := AWS_EC2_METADATA_DISABLED=true go test -count=1 -p 1 -timeout 30m

# Virtual time is for tests only, so the last line's figures are not among the Go benchmarks.
bench: tools bin/bootstrap ## Measure what manual/performance.md reports; wants an idle machine
	$(BENCH) -run '^$$' -bench Start -benchtime 200x ./cmd/bootstrap
	$(BENCH) -run '^$$' -bench Check500 ./internal/cli/check
	$(BENCH) -run '^$$' -bench 'Create|Read' -benchtime 100x ./resource/...
	$(BENCH) -run '^$$' -bench PeakMemory -benchtime 1x ./resource/...
	$(BENCH) -v -tags=bench -run '^TestSpeedOf(Noticing|500)' ./resource/snyk/...
