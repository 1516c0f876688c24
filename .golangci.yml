version: "2"

run:
  timeout: 20m

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [belay]

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - gocheckcompilerdirectives
    - gocognit
    - gocritic
    - makezero
    - misspell
    - nilerr
    - nolintlint
    - reassign
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - wastedassign

  exclusions:
    presets: [std-error-handling]

  settings:
    gocognit:
      min-complexity: 40
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      rules:
        - name: context-keys-type
        - name: dot-imports
        - name: error-naming
        - name: error-return
        - name: errorf
        - name: exported
          arguments: [disableStutteringCheck]
        - name: indent-error-flow
        - name: package-comments
        - name: range
        - name: receiver-naming
        - name: superfluous-else
        - name: unreachable-code
        - name: var-declaration

    # The layers of docs/architecture.md. A package imports only from lower
    # layers, and from its own family of sub-packages. Each rule is named for
    # a package, and lists those that may not import it. Tests are exempt.
    depguard:
      rules:
        fileread:
          files: ["**/internal/{backoff,addr,diag,graph,tfproto,textfile,version,mark,peek}/**", "!$test"]
          deny: [{pkg: belay/internal/fileread, desc: "a package imports only from lower layers"}]
        addr:
          files: ["**/internal/{fileread,backoff,diag,graph,tfproto,textfile,version,mark,peek}/**", "!$test"]
          deny: [{pkg: belay/internal/addr, desc: "a package imports only from lower layers"}]
        diag:
          files: ["**/internal/{fileread,backoff,addr,graph,tfproto,textfile,version,mark,peek}/**", "!$test"]
          deny: [{pkg: belay/internal/diag, desc: "a package imports only from lower layers"}]
        graph:
          files: ["**/internal/{fileread,backoff,addr,diag,tfproto,textfile,version,mark,peek}/**", "!$test"]
          deny: [{pkg: belay/internal/graph, desc: "a package imports only from lower layers"}]
        tfproto:
          files: ["**/internal/{fileread,backoff,addr,diag,graph,textfile,version,mark,peek,schema,config,state,lang,plan,journal,install,explain,stateedit,supervise,recovery,store,event,engine,render,doctor,stack,cli}/**", "!$test"]
          deny: [{pkg: belay/internal/tfproto, desc: "only provider speaks the plugin protocol"}]
        textfile:
          files: ["**/internal/{fileread,backoff,addr,diag,graph,tfproto,version,mark,peek}/**", "!$test"]
          deny: [{pkg: belay/internal/textfile, desc: "a package imports only from lower layers"}]
        version:
          files: ["**/internal/{fileread,backoff,addr,diag,graph,tfproto,textfile,mark,peek}/**", "!$test"]
          deny: [{pkg: belay/internal/version, desc: "a package imports only from lower layers"}]
        mark:
          files: ["**/internal/{fileread,backoff,addr,diag,graph,tfproto,textfile,version,peek}/**", "!$test"]
          deny: [{pkg: belay/internal/mark, desc: "a package imports only from lower layers"}]
        peek:
          files: ["**/internal/{fileread,backoff,addr,diag,graph,tfproto,textfile,version,mark}/**", "!$test"]
          deny: [{pkg: belay/internal/peek, desc: "a package imports only from lower layers"}]
        backoff:
          files: ["**/internal/{addr,diag,graph,tfproto,textfile,version,mark,peek}/**", "!$test"]
          deny: [{pkg: belay/internal/backoff, desc: "a package imports only from lower layers"}]
        schema:
          files: ["**/internal/{fileread,backoff,addr,diag,graph,tfproto,textfile,version,mark,peek,config,state}/**", "!$test"]
          deny: [{pkg: belay/internal/schema, desc: "a package imports only from lower layers"}]
        config:
          files: ["**/internal/{fileread,backoff,addr,diag,graph,tfproto,textfile,version,mark,peek,schema,state}/**", "!$test"]
          deny: [{pkg: belay/internal/config, desc: "a package imports only from lower layers"}]
        state:
          files: ["**/internal/{fileread,backoff,addr,diag,graph,tfproto,textfile,version,mark,peek,schema,config}/**", "!$test"]
          deny: [{pkg: belay/internal/state, desc: "a package imports only from lower layers"}]
        lang:
          files: ["**/internal/{fileread,backoff,addr,diag,graph,tfproto,textfile,version,mark,peek,schema,config,state,plan,provider,journal,install,explain}/**", "!$test"]
          deny: [{pkg: belay/internal/lang, desc: "a package imports only from lower layers"}]
        plan:
          files: ["**/internal/{fileread,backoff,addr,diag,graph,tfproto,textfile,version,mark,peek,schema,config,state,lang,provider,journal,install,explain}/**", "!$test"]
          deny: [{pkg: belay/internal/plan, desc: "a package imports only from lower layers"}]
        provider:
          files: ["**/internal/{fileread,backoff,addr,diag,graph,tfproto,textfile,version,mark,peek,schema,config,state,lang,plan,journal,install,explain}/**", "!$test"]
          deny: [{pkg: belay/internal/provider, desc: "a package imports only from lower layers"}]
        journal:
          files: ["**/internal/{fileread,backoff,addr,diag,graph,tfproto,textfile,version,mark,peek,schema,config,state,lang,plan,provider,install,explain}/**", "!$test"]
          deny: [{pkg: belay/internal/journal, desc: "a package imports only from lower layers"}]
        install:
          files: ["**/internal/{fileread,backoff,addr,diag,graph,tfproto,textfile,version,mark,peek,schema,config,state,lang,plan,provider,journal,explain,engine}/**", "!$test"]
          deny: [{pkg: belay/internal/install, desc: "it is above this layer, or the engine gets it as an interface"}]
        explain:
          files: ["**/internal/{fileread,backoff,addr,diag,graph,tfproto,textfile,version,mark,peek,schema,config,state,lang,plan,provider,journal,install}/**", "!$test"]
          deny: [{pkg: belay/internal/explain, desc: "a package imports only from lower layers"}]
        supervise:
          files: ["**/internal/{fileread,backoff,addr,diag,graph,tfproto,textfile,version,mark,peek,schema,config,state,lang,plan,provider,journal,install,explain,stateedit,recovery,store,event}/**", "!$test"]
          deny: [{pkg: belay/internal/supervise, desc: "a package imports only from lower layers"}]
        recovery:
          files: ["**/internal/{fileread,backoff,addr,diag,graph,tfproto,textfile,version,mark,peek,schema,config,state,lang,plan,provider,journal,install,explain,stateedit,supervise,store,event}/**", "!$test"]
          deny: [{pkg: belay/internal/recovery, desc: "a package imports only from lower layers"}]
        store:
          files: ["**/internal/{fileread,backoff,addr,diag,graph,tfproto,textfile,version,mark,peek,schema,config,state,lang,plan,provider,journal,install,explain,stateedit,supervise,recovery,event,engine}/**", "!$test"]
          deny: [{pkg: belay/internal/store, desc: "it is above this layer, or the engine gets it as an interface"}]
        event:
          files: ["**/internal/{fileread,backoff,addr,diag,graph,tfproto,textfile,version,mark,peek,schema,config,state,lang,plan,provider,journal,install,explain,stateedit,supervise,recovery,store}/**", "!$test"]
          deny: [{pkg: belay/internal/event, desc: "a package imports only from lower layers"}]
        stateedit:
          files: ["**/internal/{fileread,backoff,addr,diag,graph,tfproto,textfile,version,mark,peek,schema,config,state,lang,plan,provider,journal,install,explain,supervise,recovery,store,event}/**", "!$test"]
          deny: [{pkg: belay/internal/stateedit, desc: "a package imports only from lower layers"}]
        engine:
          files: ["**/internal/{fileread,backoff,addr,diag,graph,tfproto,textfile,version,mark,peek,schema,config,state,lang,plan,provider,journal,install,explain,stateedit,supervise,recovery,store,event,render,doctor}/**", "!$test"]
          deny: [{pkg: belay/internal/engine, desc: "a package imports only from lower layers"}]
        render:
          files: ["**/internal/{fileread,backoff,addr,diag,graph,tfproto,textfile,version,mark,peek,schema,config,state,lang,plan,provider,journal,install,explain,stateedit,supervise,recovery,store,event,engine,doctor}/**", "!$test"]
          deny: [{pkg: belay/internal/render, desc: "a package imports only from lower layers"}]
        doctor:
          files: ["**/internal/{fileread,backoff,addr,diag,graph,tfproto,textfile,version,mark,peek,schema,config,state,lang,plan,provider,journal,install,explain,stateedit,supervise,recovery,store,event,engine,render}/**", "!$test"]
          deny: [{pkg: belay/internal/doctor, desc: "a package imports only from lower layers"}]
        stack:
          files: ["**/internal/{fileread,backoff,addr,diag,graph,tfproto,textfile,version,mark,peek,schema,config,state,lang,plan,provider,journal,install,explain,stateedit,supervise,recovery,store,event,engine,render,doctor}/**", "!$test"]
          deny: [{pkg: belay/internal/stack, desc: "a package imports only from lower layers"}]
        cli:
          files: ["**/internal/{fileread,backoff,addr,diag,graph,tfproto,textfile,version,mark,peek,schema,config,state,lang,plan,provider,journal,install,explain,stateedit,supervise,recovery,store,event,engine,render,doctor,stack}/**", "!$test"]
          deny: [{pkg: belay/internal/cli, desc: "a package imports only from lower layers"}]
        testing:
          files: ["!$test", "!**/internal/testing/**", "!**/e2e/**", "!**/bench/**"]
          deny: [{pkg: belay/internal/testing, desc: "test support stays out of the product"}]
        clean-room:
          deny:
            - {pkg: github.com/opentofu/opentofu, desc: "Belay uses no other engine's code"}
            - {pkg: github.com/hashicorp/terraform/, desc: "Belay uses no other engine's code"}
