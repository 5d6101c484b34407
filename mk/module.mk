# The targets that Outboard shares with each module that `outboard init` writes. OUTBOARD is the folder
# of Outboard's source.

SHELL := bash
.SHELLFLAGS := -euo pipefail -c
.DELETE_ON_ERROR:
.DEFAULT_GOAL := build

TOOLS := $(CURDIR)/.tools

# The same source and Go version give the same bytes, wherever and whenever they are built.
GO_BUILD := CGO_ENABLED=0 go build -trimpath
PROJECT   = CGO_ENABLED=0 go run -trimpath github.com/outboard-cfn/outboard/tools/project -type '$(TYPE)' -org '$(ORG)' \
	$(if $(SERVICES),-services '$(SERVICES)') $(if $(QUOTA),-quota '$(QUOTA)')

# The tests spend much of their time waiting for callback delays and servers, so more packages run
# at once than a small machine has cores. They also run programs that Go's test cache cannot see.
GO_TEST := AWS_EC2_METADATA_DISABLED=true OUTBOARD_CONTRACT=true go test -count=1 -p 6 -timeout 30m

# Without the race detector, tests share what Go has compiled for the binaries.
QUICK_TEST := CGO_ENABLED=0 $(GO_TEST) -trimpath

# The binaries are phony because go build knows best when they are stale.
.PHONY: help build bin/bootstrap build/outboard generate new-type test contract test-faults package schemas submit clean

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  %-14s %s\n", $$1, $$2 }' $(MAKEFILE_LIST) | sort

build: bin/bootstrap build/outboard ## Build bin/bootstrap for Lambda and build/outboard for this machine

# cfn packages every file in bin/, so nothing else goes there.
bin/bootstrap:
	GOOS=linux GOARCH=amd64 GOAMD64=v1 $(GO_BUILD) -buildvcs=false -ldflags='-s -w' -tags=lambda.norpc -o $@ ./cmd/bootstrap

build/outboard:
	$(GO_BUILD) -o $@ ./cmd/outboard

generate: tools-cfn ## Write models, reference pages and the lists of types from the schemas [TYPE=]
	@$(PROJECT) generate

new-type: tools-cfn ## Scaffold a working type: TYPE=Org::Service::Resource
	@$(PROJECT) new

TEST_FLAGS := -race

# $(call packages,ALL) is the package of TYPE, or else ALL.
packages = $(if $(TYPE),$$($(PROJECT) folders),$(1))

# A service's types share their client, so its first type alone pays for the race detector.
test: tools bin/bootstrap ## Run every test, contract tests included [TYPE= TEST_FLAGS=]
ifeq ($(TYPE)$(TEST_FLAGS),-race)
	later=$$($(PROJECT) later-folders); status=0; \
	$(GO_TEST) -race $$(go list ./... | grep -vxFf <(test -z "$$later" || go list $$later)) || status=1; \
	test -z "$$later" || $(QUICK_TEST) $$later; exit $$status
else
	packages=$(call packages,./...); $(GO_TEST) $(TEST_FLAGS) $$packages
endif

# A type with several servers has a level such as mysql-8.4 above its suites.
contract: tools bin/bootstrap ## Run the real `cfn test` on every type [TYPE=]
	packages=$(call packages,"./resource/... $(wildcard ./cmd/resource)"); \
	$(QUICK_TEST) -v -run 'TestSuites/^contract$$|TestSuites/-[0-9]/^contract$$|TestContract' $$packages

# The race detector would make this hours long; `make test` runs a sample.
test-faults: ## Inject every fault at every vendor call of every type [TYPE=]
	@packages=$(call packages,./resource/...); \
	OUTBOARD_FAULTS=all $(QUICK_TEST) -v -p 3 -timeout 4h \
		-run 'TestSuites/^faults$$|TestSuites/-[0-9]/^faults$$' $$packages | awk -f $(OUTBOARD)/tools/fault_tally.awk

package: tools-cfn bin/bootstrap ## Write dist/<type>.zip for the registry and dist/bootstrap.zip for Lambda [TYPE= SERVICES= ORG=]
	@$(PROJECT) package

schemas: ## Write dist/schemas/ for cfn-lint --registry-schemas [TYPE= SERVICES= ORG=]
	@$(PROJECT) schemas

submit: tools-cfn bin/bootstrap ## Register types in your AWS account [TYPE= SERVICES= ORG= QUOTA= CFN_FLAGS=]
	@$(PROJECT) submit $(CFN_FLAGS)

clean: ## Remove all that is built, but not the tools
	rm -rf bin build dist

include $(OUTBOARD)/mk/tools.mk
