version: "2"
linters:
  default: standard
  enable:
    - copyloopvar
    - errorlint
    - gocognit
    - gocritic
    - intrange
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usetesting
  settings:
    gocognit:
      min-complexity: 35
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets:
      - std-error-handling
formatters:
  enable:
    - gofmt
    - goimports
  settings:
    goimports:
      local-prefixes:
        - github.com/perfwarp/perfwarp
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
