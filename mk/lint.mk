LINTS := lint-go lint-scripts lint-templates lint-schemas lint-compat

GOLANGCI_LINT_VERSION := v2.15.0

.PHONY: lint $(LINTS) tools-lint

tools-lint: tools-cfn .tools/lint/installed .tools/golangci-lint@$(GOLANGCI_LINT_VERSION)

.tools/golangci-lint@%:
	GOBIN='$(TOOLS)/bin' go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$*
	touch $@

lint: $(LINTS) ## Check Go, Python, shell, templates, schemas and their compatibility

# Every build tag that the repository's own files use.
LINT_TAGS := bench,live,mutants

lint-go: tools-lint
	go vet -tags=$(LINT_TAGS) ./...
	.tools/bin/golangci-lint run --allow-serial-runners --build-tags=$(LINT_TAGS)

sources = $(shell git ls-files --cached --others --exclude-standard $(1))

lint-scripts: tools-lint
	.tools/bin/shellcheck .ci/run $(call sources,'*.sh')
	.tools/bin/ruff check --quiet $(call sources,'*.py')
	.tools/bin/ruff format --quiet --diff $(call sources,'*.py')

lint-templates: tools-cfn
	@$(PROJECT) -type '' -org '' schemas > /dev/null
	.tools/bin/cfn-lint --registry-schemas dist/schemas --include-checks I --template \
		template.yml resource-role.yaml $(call sources,'deploy/*.yml' 'examples/*.yml' 'resource/*/live.yml')

lint-schemas: tools-lint
	.tools/lint/bin/python tools/guard_rail.py resource/*/*/schema.json

lint-compat:
	@$(PROJECT) compat
