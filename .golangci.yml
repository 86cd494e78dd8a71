version: "2"

run:
  tests: true
  relative-path-mode: cfg
  allow-serial-runners: true

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

formatters:
  enable:
    - gofumpt
    - goimports
  settings:
    goimports:
      local-prefixes:
        - github.com/payloom/payloom

linters:
  default: standard
  enable:
    - bidichk
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errname
    - errorlint
    - exhaustive
    - gocheckcompilerdirectives
    - gocritic
    - intrange
    - makezero
    - nilnesserr
    - noctx
    - nolintlint
    - nosprintfhostport
    - reassign
    - revive
    - testifylint
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
    - wastedassign

  exclusions:
    generated: lax
    presets:
      - std-error-handling
    rules:
      # The interface Input gives applyTo its error, also for the inputs that are never refused.
      - { path: statemachine/, linters: [unparam], text: 'applyTo - result 0' }

  settings:
    errcheck:
      exclude-functions:
        # A deferred rollback fails by design once the transaction has committed.
        - (github.com/jackc/pgx/v5.Tx).Rollback
    exhaustive:
      default-signifies-exhaustive: true
    gocritic:
      enabled-checks:
        - deferInLoop
        - truncateCmp
        - weakCond
    govet:
      enable:
        - nilness
        - unusedwrite
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      rules:
        - name: blank-imports
        - name: context-as-argument
          arguments:
            - allowTypesBefore: "*testing.T,*testing.B,testing.TB"
        - name: context-keys-type
        - name: dot-imports
        - name: early-return
        - name: error-naming
        - name: error-return
        - name: error-strings
        - name: errorf
        - name: exported
          arguments:
            - disableStutteringCheck
        - name: increment-decrement
        - name: indent-error-flow
        - name: package-comments
        - name: range
        - name: receiver-naming
        - name: superfluous-else
        - name: time-equal
        - name: time-naming
        - name: unexported-return
        - name: unreachable-code
        - name: var-declaration
    staticcheck:
      checks:
        - all
        # Revive checks the doc comments and the errors, which may begin with a proper noun.
        - -ST1000
        - -ST1005
        - -ST1020
        - -ST1021
        - -ST1022
    testifylint:
      disable:
        # It asks for require inside WaitGroup.Go, where only assert is safe.
        - require-error

    # Imports point one way:
    #
    #   cmd → app → api, console, worker → starter → workflows → activities → channels → the floors of internal:
    #   staff → ops → notify → payments → books → infra → files → base
    #
    # Each rule denies one layer to all that lie below it. Tests may import outward.
    depguard:
      rules:
        below-the-programs:
          files:
            - "${base-path}/api/**"
            - "${base-path}/console/**"
            - "${base-path}/worker/**"
            - "${base-path}/client/**"
            - "${base-path}/starter/**"
            - "${base-path}/workflows/**"
            - "${base-path}/activities/**"
            - "${base-path}/channels/**"
            - "${base-path}/internal/**"
            - "${base-path}/statemachine/**"
            - "!$test"
          deny:
            - { pkg: github.com/payloom/payloom/cmd, desc: nothing imports a program }
            - { pkg: github.com/payloom/payloom/e2e, desc: nothing imports a program }
        below-app:
          files:
            - "${base-path}/api/**"
            - "${base-path}/console/**"
            - "${base-path}/worker/**"
            - "${base-path}/client/**"
            - "${base-path}/starter/**"
            - "${base-path}/workflows/**"
            - "${base-path}/activities/**"
            - "${base-path}/channels/**"
            - "${base-path}/internal/staff/**"
            - "${base-path}/internal/ops/**"
            - "${base-path}/internal/notify/**"
            - "${base-path}/internal/payments/**"
            - "${base-path}/internal/books/**"
            - "${base-path}/internal/infra/**"
            - "${base-path}/internal/files/**"
            - "${base-path}/internal/base/**"
            - "${base-path}/statemachine/**"
            - "!${base-path}/internal/payments/orders/ordertest/**"
            - "!${base-path}/internal/books/dayclose/dayclosetest/**"
            - "!${base-path}/internal/infra/events/eventstest/**"
            - "!$test"
          deny:
            - { pkg: github.com/payloom/payloom/internal/app, desc: imports point down }
            - { pkg: github.com/payloom/payloom/internal/dev, desc: it is only for tests and programs }
        api:
          files:
            - "${base-path}/api/**"
            - "!$test"
          deny:
            - { pkg: github.com/payloom/payloom/console, desc: app alone wires these together }
            - { pkg: github.com/payloom/payloom/worker, desc: app alone wires these together }
        console:
          files:
            - "${base-path}/console/**"
            - "!$test"
          deny:
            - { pkg: github.com/payloom/payloom/api, desc: app alone wires these together }
            - { pkg: github.com/payloom/payloom/worker, desc: app alone wires these together }
            - { pkg: github.com/payloom/payloom/starter, desc: the console is handed what it needs }
            - { pkg: github.com/payloom/payloom/workflows, desc: the console is handed what it needs }
            - { pkg: github.com/payloom/payloom/activities, desc: the console is handed what it needs }
            - { pkg: github.com/payloom/payloom/channels, desc: the console is handed what it needs }
            - { pkg: go.temporal.io, desc: the console is handed what it needs }
            - { pkg: github.com/jackc, desc: the console has no SQL and calls use cases }
            - { pkg: database/sql, desc: the console has no SQL and calls use cases }
        console-without-database:
          files:
            - "${base-path}/console/**"
            - "!${base-path}/console/visit.go" # It only tells an outage from other errors.
            - "!$test"
          deny:
            - { pkg: github.com/payloom/payloom/internal/infra/postgres, desc: the console has no SQL and calls use cases }
        worker:
          files:
            - "${base-path}/worker/**"
            - "!$test"
          deny:
            - { pkg: github.com/payloom/payloom/api, desc: app alone wires these together }
            - { pkg: github.com/payloom/payloom/console, desc: app alone wires these together }
        below-api:
          files:
            - "${base-path}/starter/**"
            - "${base-path}/workflows/**"
            - "${base-path}/activities/**"
            - "${base-path}/channels/**"
            - "${base-path}/internal/staff/**"
            - "${base-path}/internal/ops/**"
            - "${base-path}/internal/notify/**"
            - "${base-path}/internal/payments/**"
            - "${base-path}/internal/books/**"
            - "${base-path}/internal/infra/**"
            - "${base-path}/internal/files/**"
            - "${base-path}/internal/base/**"
            - "${base-path}/statemachine/**"
            - "!$test"
          deny:
            - { pkg: github.com/payloom/payloom/api, desc: only the entry points serve and route }
            - { pkg: github.com/payloom/payloom/console, desc: only the entry points serve and route }
            - { pkg: github.com/payloom/payloom/worker, desc: only the entry points serve and route }
            - { pkg: github.com/gorilla/mux, desc: only the entry points serve and route }
        below-starter:
          files:
            - "${base-path}/workflows/**"
            - "${base-path}/activities/**"
            - "${base-path}/channels/**"
            - "${base-path}/internal/staff/**"
            - "${base-path}/internal/ops/**"
            - "${base-path}/internal/notify/**"
            - "${base-path}/internal/payments/**"
            - "${base-path}/internal/books/**"
            - "${base-path}/internal/infra/**"
            - "${base-path}/internal/files/**"
            - "${base-path}/internal/base/**"
            - "${base-path}/statemachine/**"
            - "!$test"
          deny:
            - { pkg: github.com/payloom/payloom/starter, desc: imports point down }
        below-workflows:
          files:
            - "${base-path}/activities/**"
            - "${base-path}/channels/**"
            - "${base-path}/internal/staff/**"
            - "${base-path}/internal/ops/**"
            - "${base-path}/internal/notify/**"
            - "${base-path}/internal/payments/**"
            - "${base-path}/internal/books/**"
            - "${base-path}/internal/infra/**"
            - "${base-path}/internal/files/**"
            - "${base-path}/internal/base/**"
            - "${base-path}/statemachine/**"
            - "!$test"
          deny:
            - { pkg: github.com/payloom/payloom/workflows, desc: imports point down }
        below-activities:
          files:
            - "${base-path}/channels/**"
            - "${base-path}/internal/staff/**"
            - "${base-path}/internal/ops/**"
            - "${base-path}/internal/notify/**"
            - "${base-path}/internal/payments/**"
            - "${base-path}/internal/books/**"
            - "${base-path}/internal/infra/**"
            - "${base-path}/internal/files/**"
            - "${base-path}/internal/base/**"
            - "${base-path}/statemachine/**"
            - "!$test"
          deny:
            - { pkg: github.com/payloom/payloom/activities, desc: imports point down }
        below-channels:
          files:
            - "${base-path}/internal/staff/**"
            - "${base-path}/internal/ops/**"
            - "${base-path}/internal/notify/**"
            - "${base-path}/internal/payments/**"
            - "${base-path}/internal/books/**"
            - "${base-path}/internal/infra/**"
            - "${base-path}/internal/files/**"
            - "${base-path}/internal/base/**"
            - "${base-path}/statemachine/**"
            - "!$test"
          deny:
            - { pkg: github.com/payloom/payloom/channels, desc: imports point down }
        without-temporal:
          files:
            - "${base-path}/channels/**"
            - "${base-path}/internal/staff/**"
            - "${base-path}/internal/ops/**"
            - "${base-path}/internal/notify/**"
            - "${base-path}/internal/payments/**"
            - "${base-path}/internal/books/**"
            - "${base-path}/internal/infra/**"
            - "${base-path}/internal/files/**"
            - "${base-path}/internal/base/**"
            - "${base-path}/statemachine/**"
            - "!$test"
          deny:
            - { pkg: go.temporal.io, desc: channels and the domain know nothing of Temporal }
        below-staff:
          files:
            - "${base-path}/internal/ops/**"
            - "${base-path}/internal/notify/**"
            - "${base-path}/internal/payments/**"
            - "${base-path}/internal/books/**"
            - "${base-path}/internal/infra/**"
            - "${base-path}/internal/files/**"
            - "${base-path}/internal/base/**"
            - "!$test"
          deny:
            - { pkg: github.com/payloom/payloom/internal/staff, desc: imports point down }
        below-ops:
          files:
            - "${base-path}/internal/notify/**"
            - "${base-path}/internal/payments/**"
            - "${base-path}/internal/books/**"
            - "${base-path}/internal/infra/**"
            - "${base-path}/internal/files/**"
            - "${base-path}/internal/base/**"
            - "!$test"
          deny:
            - { pkg: github.com/payloom/payloom/internal/ops, desc: imports point down }
        below-notify:
          files:
            - "${base-path}/internal/payments/**"
            - "${base-path}/internal/books/**"
            - "${base-path}/internal/infra/**"
            - "${base-path}/internal/files/**"
            - "${base-path}/internal/base/**"
            - "!$test"
          deny:
            - { pkg: github.com/payloom/payloom/internal/notify, desc: imports point down }
        below-payments:
          files:
            - "${base-path}/internal/books/**"
            - "${base-path}/internal/infra/**"
            - "${base-path}/internal/files/**"
            - "${base-path}/internal/base/**"
            - "!$test"
          deny:
            - { pkg: github.com/payloom/payloom/internal/payments, desc: imports point down }
        below-books:
          files:
            - "${base-path}/internal/infra/**"
            - "${base-path}/internal/files/**"
            - "${base-path}/internal/base/**"
            - "!$test"
          deny:
            - { pkg: github.com/payloom/payloom/internal/books, desc: imports point down }
        below-infra:
          files:
            - "${base-path}/internal/files/**"
            - "${base-path}/internal/base/**"
            - "!$test"
          deny:
            - { pkg: github.com/payloom/payloom/internal/infra, desc: imports point down }
        below-files:
          files:
            - "${base-path}/internal/base/**"
            - "!$test"
          deny:
            - { pkg: github.com/payloom/payloom/internal/files, desc: imports point down }
        below-reconcile:
          files:
            - "${base-path}/internal/payments/orders/**"
            - "${base-path}/internal/payments/provider/**"
            - "!$test"
          deny:
            - { pkg: github.com/payloom/payloom/internal/payments/reconcile, desc: it builds on orders }
        statemachine:
          list-mode: lax
          files:
            - "${base-path}/statemachine/*.go"
            - "!$test"
          allow:
            - github.com/payloom/payloom/internal/base/calendar
            - github.com/payloom/payloom/internal/base/id
            - github.com/payloom/payloom/internal/base/money
          deny:
            - { pkg: github.com/payloom/payloom, desc: the state machine is pure }
            - { pkg: github.com/jackc, desc: the state machine is pure }
            - { pkg: math/rand, desc: the state machine is pure }
        money:
          list-mode: lax
          files:
            - "${base-path}/internal/base/money/**"
            - "!$test"
          allow:
            - github.com/payloom/payloom/internal/base/money
          deny:
            - { pkg: github.com/payloom/payloom, desc: money is the bottom of the domain }
        devstack:
          list-mode: lax
          files:
            - "${base-path}/internal/dev/devstack/**"
            - "!$test"
          deny:
            - { pkg: github.com/payloom/payloom, desc: devstack only starts servers }
        sandbox:
          list-mode: lax
          files:
            - "${base-path}/sandbox/**"
            - "!$test"
          allow:
            - github.com/payloom/payloom/sandbox
          deny:
            - { pkg: github.com/payloom/payloom, desc: the sandbox is a stranger to the platform }
        auditor:
          list-mode: lax
          files:
            - "${base-path}/cmd/payloom/drill/audit/**"
          deny:
            - { pkg: github.com/payloom/payloom, desc: the auditor shares no logic with what it checks }
