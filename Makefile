# `make help` lists the targets. The files under mk/ hold more of them.

SHELL := bash
.SHELLFLAGS := -euo pipefail -c
.DELETE_ON_ERROR:
.DEFAULT_GOAL := build

TOOLS   := $(CURDIR)/.tools
PROJECT  = go run ./tools/project -type '$(TYPE)' -org '$(ORG)'

# The same source and Go version give the same bytes, wherever and whenever they are built.
GO_BUILD := CGO_ENABLED=0 go build -trimpath

# The tests spend much of their time waiting for callback delays and servers, so more packages run
# at once than a small machine has cores. They also run programs that Go's test cache cannot see.
GO_TEST := AWS_EC2_METADATA_DISABLED=true go test -count=1 -p 4 -timeout 30m

TEST_FLAGS := -race

# $(call test,FLAGS,PACKAGES) tests those packages, or only that of TYPE.
test = packages=$(if $(TYPE),$$($(PROJECT) folders),'$(2)'); $(GO_TEST) $(1) $$packages

# The binaries are phony because go build knows best when they are stale.
.PHONY: help build bin/bootstrap build/outboard generate new-type test contract clean

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  %-14s %s\n", $$1, $$2 }' $(MAKEFILE_LIST) | sort

build: bin/bootstrap build/outboard ## Build bin/bootstrap for Lambda and build/outboard for this machine

# cfn packages every file in bin/, so nothing else goes there.
bin/bootstrap:
	GOOS=linux GOARCH=amd64 GOAMD64=v1 $(GO_BUILD) -buildvcs=false -ldflags='-s -w' -tags=lambda.norpc -o $@ ./cmd/bootstrap

build/outboard:
	$(GO_BUILD) -o $@ ./cmd/outboard

generate: tools-cfn ## Write models and reference pages from the schemas [TYPE=]
	@$(PROJECT) generate

new-type: tools-cfn ## Scaffold a working type: TYPE=Org::Service::Resource
	@$(PROJECT) new

test: tools bin/bootstrap ## Run every test with the race detector, contract tests included [TYPE= TEST_FLAGS=]
	$(call test,$(TEST_FLAGS),./...)

# A type with several servers has a level such as mysql-8.4 above its suites.
contract: tools bin/bootstrap ## Run the real `cfn test` on every type [TYPE=]
	$(call test,-v -run 'TestHarness/^contract$$|TestHarness/-[0-9]/^contract$$|TestContract',./resource/... ./cmd/resource)

clean: ## Remove all that is built, but not the tools
	rm -rf bin build dist

-include mk/*.mk
