.PHONY: test-live

test-live: ## Run a target's life cycle in a real Snyk organisation (see manual/snyk.md)
	go test -count=1 -v -timeout 2h -tags=live -run '^TestLive$$' ./resource/snyk/coderepositorytarget
