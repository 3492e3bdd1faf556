version: "2"

linters:
  enable:
    - errorlint
    - gocritic
    - misspell
    - revive
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    staticcheck:
      # ST1005: errors that people read are sentences.
      checks: [all, -ST1005]
    revive:
      enable-default-rules: true
      rules:
        - name: error-strings
          disabled: true
  exclusions:
    paths: [node_modules]

formatters:
  enable: [gofmt]
