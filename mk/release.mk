.PHONY: release

PLATFORMS ?= linux-amd64 linux-arm64 darwin-amd64 darwin-arm64

release: $(PLATFORMS:%=release-%) ## Write dist/outboard-<os>-<arch>.tar.gz and their checksums [PLATFORMS=]
	cd dist && shasum -a 256 $(PLATFORMS:%=outboard-%.tar.gz) > SHA256SUMS

.PHONY: dist/bootstrap.zip
dist/bootstrap.zip: bin/bootstrap
	@$(PROJECT) function

release-%: dist/bootstrap.zip
	GOOS=$(word 1,$(subst -, ,$*)) GOARCH=$(word 2,$(subst -, ,$*)) \
		$(GO_BUILD) -buildvcs=auto -ldflags='-s -w' -o build/release/$*/outboard ./cmd/outboard
	cp -R LICENSE deploy dist/bootstrap.zip build/release/$*/
	tar -czf dist/outboard-$*.tar.gz -C build/release/$* outboard bootstrap.zip deploy LICENSE
