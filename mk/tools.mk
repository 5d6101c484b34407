# Pinned tools, installed under .tools/. A file's name holds its version, so a new pin installs anew.

PYTHON ?= python3

EMULATOR_VERSION := v0.0.0-20261030222936-bef5c4ba774d

.PHONY: tools tools-cfn

# The test of `go install` takes every module from the local cache, not only those that were built.
tools: tools-cfn .tools/aws-lambda-rie@$(EMULATOR_VERSION) ## Install what the tests need under .tools/
	@go mod download

tools-cfn: .tools/cfn/installed

commands.cfn  := cfn cfn-lint
commands.lint := guard-rail ruff shellcheck
commands.moto := moto_server
commands.ministack := ministack

# The lists are complete, so pip resolves nothing.
.tools/%/installed: $(OUTBOARD)/tools/python/%.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || \
		{ echo 'The tools need Python 3.11 or later: install it, or name it with PYTHON=.' >&2; exit 1; }
	$(PYTHON) -m venv --clear $(@D)
	$(@D)/bin/pip install --quiet --disable-pip-version-check --no-deps --requirement $<
	mkdir -p .tools/bin
	$(if $(commands.$*),ln -sf $(addprefix ../$*/bin/,$(commands.$*)) .tools/bin/)
	touch $@

.tools/aws-lambda-rie@%:
	GOBIN='$(TOOLS)/bin' go install github.com/aws/aws-lambda-runtime-interface-emulator/cmd/aws-lambda-rie@$*
	touch $@
