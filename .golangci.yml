version: "2"
run:
  build-tags: [cluster, kerberos, services]
linters:
  default: standard
  enable: [bodyclose, copyloopvar, depguard, errorlint, gocritic, misspell, nilerr, revive, unconvert, unparam, usestdlibvars]
  exclusions:
    presets: [std-error-handling]
  settings:
    depguard:
      rules:
        leaves:
          files: ["**/hdfsio/**", "**/accesslog/**", "!$test"]
          deny: [{pkg: logmill/, desc: hdfsio and accesslog import only small helpers of ours}]
          list-mode: lax
          allow: [logmill/hdfsio, logmill/internal/swar, logmill/internal/tempfile, logmill/internal/secrets/excerpt]
        mapreduce:
          files: ["**/mapreduce/**", "!$test"]
          list-mode: lax
          deny: [{pkg: logmill/, desc: the engine knows nothing of web logs}]
          allow: [logmill/hdfsio, logmill/mapreduce, logmill/internal/mapreduce, logmill/internal/swar, logmill/internal/tempfile, logmill/internal/prefetch, logmill/internal/textsort]
        jobs:
          files: ["**/jobs/**", "!$test"]
          list-mode: lax
          deny: [{pkg: logmill/, desc: jobs know neither stores nor runners}]
          allow: [logmill/mapreduce$, logmill/internal/mapreduce$, logmill/accesslog, logmill/internal/civil, logmill/internal/crawler, logmill/internal/networks, logmill/internal/facets, logmill/internal/robots, logmill/internal/parquetio, logmill/internal/judge, logmill/internal/referrers, logmill/internal/requests, logmill/internal/secrets, logmill/internal/urlmask]
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [logmill]
