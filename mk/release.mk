.PHONY: release

PLATFORMS ?= linux-amd64 linux-arm64 darwin-amd64 darwin-arm64

release: $(PLATFORMS:%=release-%) ## Write dist/outboard-<os>-<arch>.tar.gz and their checksums [PLATFORMS=]
	cd dist && shasum -a 256 $(PLATFORMS:%=outboard-%.tar.gz) > SHA256SUMS

release-%:
	GOOS=$(word 1,$(subst -, ,$*)) GOARCH=$(word 2,$(subst -, ,$*)) \
		$(GO_BUILD) -buildvcs=auto -ldflags='-s -w' -o build/release/$*/outboard ./cmd/outboard
	cp LICENSE build/release/$*/
	mkdir -p dist
	tar -czf dist/outboard-$*.tar.gz -C build/release/$* outboard LICENSE
