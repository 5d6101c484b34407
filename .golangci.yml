version: "2"

run:
  timeout: 20m

linters:
  default: standard
  enable:
    - asasalint
    - bidichk
    - bodyclose
    - copyloopvar
    - depguard
    - dupl
    - durationcheck
    - errname
    - errorlint
    - exptostd
    - gocheckcompilerdirectives
    - gochecknoinits
    - gocognit
    - gocritic
    - intrange
    - makezero
    - mirror
    - misspell
    - modernize
    - nilerr
    - nilnesserr
    - noctx
    - nolintlint
    - nosprintfhostport
    - predeclared
    - reassign
    - revive
    - rowserrcheck
    - sloglint
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
    - wastedassign
  settings:
    depguard:
      rules:
        plugin:
          files: ["!$test", "!**/cmd/main.go", "!**/cmd/resource/**"]
          deny:
            - pkg: github.com/aws-cloudformation/cloudformation-cli-go-plugin
              desc: it brings the first AWS SDK, whose initialisation doubles a cold start; use engine.Event
        shipped:
          files: ["!$test", "!**/internal/testing/**", "!**/sdk/typetest/**", "!**/internal/*test/**", "!**/tools/demo/**"]
          deny:
            - pkg: github.com/outboard-cfn/outboard/internal/testing
              desc: nothing that ships imports test scaffolding
        vendors:
          files: ["!$test", "**/resource/*/**", "!**/resource/mysql/**", "!**/resource/postgresql/**", "!**/cmd/resource/**"]
          deny:
            - pkg: github.com/outboard-cfn/outboard/internal
              desc: an HTTP vendor is built on sdk/ alone, as a user's own type is
    gocognit:
      min-complexity: 35
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      enable-default-rules: true
      rules:
        # Fields are spelt as in the schemas, as the generated models spell them: OrgId, BaseUrl.
        - name: var-naming
          disabled: true
    staticcheck:
      checks: [all, -ST1003] # Initialisms, as above.
  exclusions:
    presets:
      - std-error-handling
    rules:
      - path: _test\.go$
        linters: [gocognit, noctx]

formatters:
  enable:
    - gofmt
    - goimports
  settings:
    goimports:
      local-prefixes: [github.com/outboard-cfn/outboard]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
