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
          files: ["**/internal/{chat,text,platform,tokenizer/token}/**", "!$test"]
          list-mode: lax
          allow: [precis/internal/chat]
          deny: [{pkg: precis/, desc: the base imports nothing of ours but chat}]
        pure:
          files: ["**/internal/compact/**", "**/internal/server/proxy/align/**", "**/wasm/*.go", "!$test"]
          list-mode: lax
          allow: [precis/internal/chat, precis/internal/compact, precis/internal/text/words, precis/internal/tokenizer/token]
          deny:
            - {pkg: precis/, desc: pure rules also run in the browser}
            - {pkg: os, desc: pure rules do no I/O}
            - {pkg: net, desc: pure rules do no I/O}
        wire:
          files: ["**/internal/wire/**", "!$test"]
          list-mode: lax
          allow: [precis/internal/chat, precis/internal/wire]
          deny: [{pkg: precis/, desc: a wire format knows only messages}]
        views:
          files: ["**/views/*.go", "!$test"]
          list-mode: lax
          allow:
            - precis/internal/chat
            - precis/internal/compact/ledger
            - precis/internal/compact/planner
            - precis/internal/compact/usage
            - precis/internal/compact/window
            - precis/internal/engine/startup
            - precis/internal/text
            - precis/static
          deny: [{pkg: precis/, desc: views only render what they are given}]
        edges:
          files: ["**/internal/{store,agent/tool}/*.go", "!$test"]
          list-mode: lax
          allow:
            - precis/internal/chat
            - precis/internal/files/document
            - precis/internal/platform
            - precis/internal/text
            - precis/internal/wire
          deny: [{pkg: precis/, desc: "databases and tools know nothing of engines, or of one another"}]
        engine:
          files:
            - "**/internal/engine/*.go"
            - "**/internal/engine/{backend,llamacpp,llamaswap,ollama,openai,anthropic}/*.go"
            - "!$test"
          list-mode: lax
          allow: [precis/internal/chat, precis/internal/engine, precis/internal/wire]
          deny: [{pkg: precis/, desc: an engine knows only messages and their wire formats}]
        above-engine:
          files:
            - "**/*.go"
            - "!**/internal/engine/*.go"
            - "!**/internal/engine/{backend,llamacpp,llamaswap,ollama,openai,anthropic}/*.go"
            - "!$test"
          deny:
            - {pkg: precis/internal/engine/anthropic, desc: use engine.Client}
            - {pkg: precis/internal/engine/backend, desc: use engine.Client}
            - {pkg: precis/internal/engine/llama, desc: use engine.Client}
            - {pkg: precis/internal/engine/ollama, desc: use engine.Client}
            - {pkg: precis/internal/engine/openai, desc: use engine.Client}
        install:
          files: ["**/internal/engine/{install,named,startup}/*.go", "!$test"]
          list-mode: lax
          allow:
            - precis/internal/chat
            - precis/internal/engine
            - precis/internal/platform
            - precis/internal/text
            - precis/internal/tokenizer/gguf
          deny: [{pkg: precis/, desc: getting an engine needs no conversation}]
        files:
          files: ["**/internal/files/**", "!$test"]
          list-mode: lax
          allow:
            - precis/internal/chat
            - precis/internal/files
            - precis/internal/memory
            - precis/internal/platform
            - precis/internal/store
            - precis/internal/text
            - precis/internal/wire
          deny: [{pkg: precis/, desc: reading and writing files needs no engine}]
        memory:
          files: ["**/internal/memory/*.go", "!$test"]
          list-mode: lax
          allow: [precis/internal/chat, precis/internal/compact, precis/internal/store]
          deny: [{pkg: precis/, desc: memory needs no engine}]
        proxy:
          files: ["**/internal/server/proxy/*.go", "!$test"]
          deny:
            - {pkg: precis/internal/agent$, desc: the chat and the proxy share turn and nothing above it}
            - {pkg: precis/internal/files, desc: the formats that the proxy and import share are in wire}
            - {pkg: precis/internal/server/web, desc: only server wires the ways in}
            - {pkg: precis/views, desc: only web serves HTML}
        below-server:
          files: ["**/internal/**", "!**/internal/{server,cli}/**", "!$test"]
          deny:
            - {pkg: precis/internal/agent$, desc: the chat and the proxy share turn and nothing above it}
            - {pkg: precis/internal/server, desc: only cli starts the server}
            - {pkg: precis/views, desc: only web serves HTML}
        below-cli:
          files: ["**/internal/**", "!**/internal/cli/**", "!$test"]
          deny: [{pkg: precis/internal/cli, desc: nothing builds on a command}]
        product:
          files: ["!**/internal/lab/**", "!**/tools/{fetch,figures}/*.go", "!$test"]
          deny: [{pkg: precis/internal/lab, desc: lab is for tests}]
    gocognit:
      min-complexity: 25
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
