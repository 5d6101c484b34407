.PHONY: bench

BENCH := AWS_EC2_METADATA_DISABLED=true go test -count=1 -p 1 -timeout 30m

# Virtual time is for tests only, so the last line's figures are not among the Go benchmarks.
bench: tools build .tools/opentofu/installed ## Measure what manual/performance.md reports; wants an idle machine
	$(BENCH) -run '^$$' -bench Start -benchtime 200x ./cmd/bootstrap
	@echo "The function, compressed: $$(gzip -c bin/bootstrap | wc -c) bytes"
	$(BENCH) -run '^$$' -bench OpenTofu -benchtime 3x ./cmd/outboard
	$(BENCH) -run '^$$' -bench Growth -benchtime 10x ./internal/cli/stack
	$(BENCH) -run '^$$' -bench Passwords -benchtime 1x ./internal/cli/stack
	$(BENCH) -run '^$$' -bench Check500 ./internal/cli/check
	$(BENCH) -run '^$$' -bench 'Create|Read' -benchtime 100x ./resource/...
	$(BENCH) -run '^$$' -bench PeakMemory -benchtime 1x ./resource/...
	$(BENCH) -v -tags=bench -run '^TestSpeedOf(Noticing|500)' ./resource/snyk/...

.tools/opentofu/installed:
	@command -v micromamba >/dev/null || { echo 'The benchmarks get OpenTofu from conda-forge: put micromamba on PATH.' >&2; exit 1; }
	micromamba create --yes --quiet --prefix '$(CURDIR)/$(@D)' --override-channels --channel conda-forge opentofu=1.11 terraform-provider-postgresql=1.26
	touch $@
