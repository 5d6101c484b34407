.PHONY: test-live

# Without CONFIG, the SNYK_ variables of manual/snyk.md choose a Snyk organisation.
test-live: ## Run the life cycle of services in real accounts: CONFIG=outboard.json [SERVICES= PARAMETERS=]
ifdef CONFIG
	go run ./tools/live -config '$(CONFIG)' -services '$(SERVICES)' $(PARAMETERS)
else
	go test -count=1 -v -timeout 2h -tags=live -run '^TestLive$$' ./resource/snyk/coderepositorytarget
endif
