# What users install: registry packages, schemas for cfn-lint, and the command-line tool.

.PHONY: package schemas submit release

package: tools-cfn bin/bootstrap ## Write dist/<type>.zip for the registry and dist/bootstrap.zip for Lambda [TYPE= ORG=]
	@$(PROJECT) package

schemas: ## Write dist/schemas/ for cfn-lint --registry-schemas [TYPE= ORG=]
	@$(PROJECT) schemas

submit: tools-cfn bin/bootstrap ## Register types in your AWS account [TYPE= ORG= CFN_FLAGS=]
	@$(PROJECT) submit $(CFN_FLAGS)

PLATFORMS ?= linux-amd64 linux-arm64 darwin-amd64 darwin-arm64

release: $(PLATFORMS:%=release-%) ## Write dist/outboard-<os>-<arch>.tar.gz and their checksums [PLATFORMS=]
	cd dist && shasum -a 256 $(PLATFORMS:%=outboard-%.tar.gz) > SHA256SUMS

release-%:
	GOOS=$(word 1,$(subst -, ,$*)) GOARCH=$(word 2,$(subst -, ,$*)) \
		$(GO_BUILD) -buildvcs=auto -ldflags='-s -w' -o build/release/$*/outboard ./cmd/outboard
	cp LICENSE build/release/$*/
	mkdir -p dist
	tar -czf dist/outboard-$*.tar.gz -C build/release/$* outboard LICENSE
