.PHONY: demo

demo: build/outboard ## Take a template through its whole life against the built-in Snyk simulator
	$(GO_BUILD) -o build/demo ./tools/demo
	@build/demo build/outboard
