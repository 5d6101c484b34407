# `make help` lists the targets. Files under mk/ add more, and may add prerequisites to `tools`.

SHELL := bash
.SHELLFLAGS := -euo pipefail -c
.DELETE_ON_ERROR:
.DEFAULT_GOAL := build

PYTHON ?= python3
TOOLS  := $(CURDIR)/.tools

# The same source and Go version give the same bytes, wherever and whenever they are built.
GO_BUILD := CGO_ENABLED=0 go build -trimpath -buildvcs=false

# The binaries are phony because go build knows best when they are stale.
.PHONY: help build bin/bootstrap build/outboard generate

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  %-14s %s\n", $$1, $$2 }' $(MAKEFILE_LIST) | sort

build: bin/bootstrap build/outboard ## Build bin/bootstrap for Lambda and build/outboard for this machine

# cfn packages every file in bin/, so nothing else goes there.
bin/bootstrap:
	GOOS=linux GOARCH=amd64 GOAMD64=v1 $(GO_BUILD) -ldflags='-s -w' -tags=lambda.norpc -o $@ ./cmd/bootstrap

build/outboard:
	$(GO_BUILD) -o $@ ./cmd/outboard

generate: tools-cfn ## Write models and reference pages from the schemas [TYPE=]
	@go run ./tools/project generate --type='$(TYPE)'

-include mk/*.mk
