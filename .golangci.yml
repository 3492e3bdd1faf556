version: "2"

linters:
  enable:
    - depguard
    - errorlint
    - gocognit
    - gocritic
    - lll
    - misspell
    - revive
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    # Imports run one way: each layer may use those before it.
    depguard:
      rules:
        base:
          files: ["**/internal/{chat,token,markdown,plain,process}/*.go", "!$test"]
          deny: [{pkg: precis/, desc: the base imports nothing of ours}]
        pure:
          files: ["**/internal/{action,align,findings,journal,window,words,ledger,recall,ladder,statement,summary}/*.go", "**/wasm/*.go", "!$test"]
          list-mode: lax
          allow: [precis/internal/action, precis/internal/findings, precis/internal/journal, precis/internal/chat, precis/internal/words, precis/internal/ledger, precis/internal/ladder, precis/internal/recall, precis/internal/statement, precis/internal/token, precis/internal/window]
          deny:
            - {pkg: precis/, desc: pure rules also run in the browser}
            - {pkg: os, desc: pure rules do no I/O}
            - {pkg: net, desc: pure rules do no I/O}
        views:
          files: ["**/views/*.go", "!$test"]
          list-mode: lax
          allow:
            - precis/internal/chat
            - precis/internal/ledger
            - precis/internal/markdown
            - precis/internal/startup
            - precis/internal/window
            - precis/internal/words
            - precis/static
          deny: [{pkg: precis/, desc: views only render what they are given}]
        edges:
          files: ["**/internal/{engine,store,tool}/*.go", "!$test"]
          list-mode: lax
          allow: [precis/internal/chat, precis/internal/document, precis/internal/words, precis/internal/plain, precis/internal/process, precis/internal/wire]
          deny: [{pkg: precis/, desc: "engines, databases and tools know nothing of one another"}]
        launch:
          files: ["**/internal/{launch,download,startup,system}/*.go", "!$test"]
          list-mode: lax
          allow:
            - precis/internal/chat
            - precis/internal/download
            - precis/internal/engine
            - precis/internal/gguf
            - precis/internal/plain
            - precis/internal/process
            - precis/internal/startup
            - precis/internal/system
          deny: [{pkg: precis/, desc: getting an engine needs no conversation}]
        wire:
          files: ["**/internal/wire/**", "!$test"]
          list-mode: lax
          allow: [precis/internal/chat, precis/internal/wire]
          deny: [{pkg: precis/, desc: a wire format knows only messages}]
        files:
          files: ["**/internal/{attachment,document,transcript}/*.go", "!$test"]
          list-mode: lax
          allow:
            - precis/internal/attachment
            - precis/internal/chat
            - precis/internal/document
            - precis/internal/plain
            - precis/internal/process
            - precis/internal/store
            - precis/internal/wire
          deny: [{pkg: precis/, desc: reading and writing files needs no engine}]
        proxy:
          files: ["**/internal/proxy/*.go", "!$test"]
          deny: [{pkg: precis/internal/transcript, desc: the formats that proxy and import share are in wire}]
        core:
          files: ["**/internal/**", "!**/internal/service/*.go", "!$test"]
          deny:
            - {pkg: precis/internal/proxy, desc: only service wires the ways in}
            - {pkg: precis/internal/term, desc: only cmd/server wires the ways in}
            - {pkg: precis/internal/web, desc: only service wires the ways in}
        outside-web:
          files: ["**/internal/**", "!**/internal/{web,service}/*.go", "!$test"]
          deny:
            - {pkg: precis/internal/agent, desc: chat and proxy share prompt and nothing above it}
            - {pkg: precis/views, desc: only web serves HTML}
        product:
          files: ["!**/internal/lab/**", "!**/tools/{fetch,figures}/*.go", "!$test"]
          deny: [{pkg: precis/internal/lab, desc: lab is for tests}]
    gocognit:
      min-complexity: 15
    lll:
      line-length: 120
      tab-width: 1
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
    rules:
      - {path: _test\.go, linters: [gocognit]}

formatters:
  enable: [gofmt]
