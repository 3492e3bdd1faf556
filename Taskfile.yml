version: "3"

# Nothing needs cgo. With one setting for the build, the tests and the linters, they share what Go has compiled.
env:
  CGO_ENABLED: "0"

tasks:
  default:
    silent: true
    cmds:
      - ./task --list

  run:
    desc: Build and start Précis; flags go after --
    deps: [build]
    cmds:
      - bin/precis{{exeExt}} {{.CLI_ARGS}}

  build:
    desc: Write bin/precis, with the WASM inside
    deps: [wasm]
    cmds:
      - go build -o "{{.INTO | default "bin"}}/precis{{exeExt}}" ./cmd/server

  install:
    desc: Install precis where go install puts programs, or in GOBIN
    cmds:
      - task: build
        vars:
          INTO:
            sh: dir="$(go env GOBIN)"; echo "${dir:-$(go env GOPATH)/bin}"

  package:
    desc: Write an archive for each platform, with checksums, to dist; OS/ARCH after -- chooses some
    deps: [wasm]
    cmds:
      - go run ./tools/release {{.CLI_ARGS}}

  # Go knows what the WASM is made of, and builds it in a moment if nothing changed. Only the packing is slow.
  wasm:
    run: once
    cmds:
      - GOOS=js GOARCH=wasm go build -trimpath -buildvcs=false -ldflags="-s -w" -o bin/precis.wasm ./wasm
      - task: pack

  pack:
    internal: true
    sources: [bin/precis.wasm, tools/pack/*.go]
    generates: [static/build/precis.wasm.br, static/build/precis.wasm.gz, static/build/wasm_exec.js]
    cmds:
      - go run ./tools/pack bin/precis.wasm "$(go env GOROOT)/lib/wasm/wasm_exec.js"

  generate:
    desc: Turn the templ files into Go
    cmds:
      - go tool templ generate

  lab:
    desc: Get all that the tests need, or say how to install it
    run: once
    cmds:
      - go run ./tools/fetch

  test:
    desc: Run every test, with a real llama-server, model and Chromium
    deps: [lab, wasm]
    cmds:
      - go test -timeout 30m {{.CLI_ARGS}} ./...

  test:quick:
    desc: Run the tests that need no engine, browser, database server or download
    cmds:
      - go test -short {{.CLI_ARGS}} ./...

  test:race:
    desc: Run the quick tests, and a server under load, with the race detector; needs a C compiler
    deps: [lab]
    vars:
      # Instrumentation makes SQLite many times slower, and its memory is outside Go's heap, where the detector sees
      # nothing. Leave out only a package without generic code: the linker may take its uninstrumented copy of, say,
      # sync.Map for the whole program, and the detector then reports false races.
      SQLITE: -gcflags=modernc.org/...=-d=checkptr=0 -gcflags=modernc.org/sqlite/lib=-race=false
      # By default an instrumented process sleeps for a second as it exits, and so would each reader of a document.
      RACE: GORACE=atexit_sleep_ms=0 CGO_ENABLED=1 go test -race {{.SQLITE}} {{.CLI_ARGS}}
    cmds:
      - "{{.RACE}} -short ./..."
      - "{{.RACE}} -run 'TestLoad|TestMessagesSentDuring|TestStopAndShutdown|TestReplicasSee' ./e2e"

  agents:
    desc: Install seven coding agents, run each through a long task, and print the manual's table
    deps: [lab]
    cmds:
      - PRECIS_AGENTS={{.CLI_ARGS | default "all"}} go test -timeout 2h -count 1 -v -run TestRealAgents ./e2e

  faults:
    desc: Drive conversations through a thousand faults; PRECIS_SEED chooses them
    deps: [lab]
    cmds:
      - PRECIS_FAULTS=1000 go test -timeout 2h -count 1 -v -run TestFaults ./e2e

  soak:
    desc: Carry a heavy load on one server and on three replicas, and a real model through sixty turns
    deps: [lab]
    cmds:
      - PRECIS_ROUNDS=20 go test -timeout 2h -count 1 -v -run TestLoad ./e2e
      - PRECIS_CONVERSATIONS=1000 go test -timeout 2h -count 1 -run TestReplicasCarryOn ./e2e
      - PRECIS_TURNS=60 PRECIS_TURNS_WINDOW=2048 go test -timeout 2h -count 1 -v -run TestARealModelHolds ./e2e

  bench:
    desc: Measure speed and memory
    cmds:
      - task: build
      - task: lab
      - go test -p 1 -timeout 60m -run '^$' -bench '{{.CLI_ARGS | default "."}}' ./...

  figures:
    desc: Work out the README's figures from their public data; names and flags go after --
    deps: [build]
    cmds:
      - go run ./tools/figures {{.CLI_ARGS}}

  lint:
    desc: Run the linters and type checkers; needs Node.js
    deps: [lint:go, lint:js]

  lint:go:
    internal: true
    deps: [golangci-lint]
    cmds:
      - go tool templ generate -check
      - go build ./...
      - task: wasm
      - bin/golangci-lint run
      - GOOS=js GOARCH=wasm bin/golangci-lint run ./wasm

  lint:js:
    internal: true
    cmds:
      - go run ./tools/fetch npm
      - npm ci --no-audit --no-fund
      - npx eslint .
      - npx tsc

  golangci-lint:
    internal: true
    status: ["bin/golangci-lint version --short | grep -qx 2.15.0"]
    cmds:
      - GOBIN="$PWD/bin" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0
