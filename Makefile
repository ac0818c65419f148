export CGO_ENABLED = 0
FUZZTIME ?= 30s

.PHONY: build demo test test-vectors test-race test-services test-cluster demo-cluster lint fuzz bench bench-cluster profile dist

build:
	go build -o bin/ ./cmd/logmill ./scripts/genlog

demo: build
	rm -rf demo
	mkdir demo
	bin/genlog -lines 1000000 >demo/access.log
	bin/logmill run demo/access.log -o demo/out
	bin/logmill show demo/out status_clients --status 401 --by client --top 5
	bin/logmill stats demo/out

# Needs only Go.
test:
	go test -timeout 40m ./...

# These need what .ci/install sets up, and fail without it.
test-vectors:
	scripts/test-vectors

# The packages whose goroutines share memory, and the tests of a run and of the server that work them hardest.
test-race:
	CGO_ENABLED=1 go test -race ./hdfsio ./internal/mapreduce ./internal/dataset ./internal/intake ./internal/plan \
		./internal/requests ./internal/query
	CGO_ENABLED=1 go test -race -run 'OverlappingRuns|RotationDuringARun|RealRepeatsStay|TasksGiveWhat|RowsComeInInputOrder|UploadsTakeTurns|ReadsAhead' \
		./internal/pipeline ./internal/extract ./internal/web

test-services:
	go test -timeout 40m -tags services -run "^($$(grep -rl --include='*_test.go' '^//go:build.*services' . | \
		xargs sed -n 's/^func \(Test[A-Za-z0-9_]*\)(.*/\1/p' | paste -sd '|'))$$" ./...

test-cluster:
	go mod download
	NODES=3 YARN=0 scripts/with-cluster go test -count=1 -tags cluster ./hdfsio
	KERBEROS=1 HA=1 scripts/with-cluster sh -c 'go test -count=1 -tags cluster ./hdfsio && \
		go test -count=1 -tags cluster,kerberos -run Kerberos ./mapreduce/hadoop'
	NODES=3 scripts/with-cluster sh -c 'go test -count=1 -tags cluster -run "Remote|Stores" ./internal/pipeline ./internal/export ./internal/web && \
		go test -count=1 -timeout 45m -tags cluster ./mapreduce/hadoop'

demo-cluster:
	scripts/demo-cluster

lint:
	scripts/lint

fuzz:
	scripts/fuzz $(FUZZTIME)

# PARTS chooses rows and gives options; see scripts/bench/bench.py --help.
bench: build
	python3 -B scripts/bench/bench.py $(PARTS)

bench-cluster:
	scripts/bench-cluster

# Records the profile by which the compiler optimises the program. Redo it after changing a hot path.
profile:
	mkdir -p bin
	go test -trimpath -run '^$$' -bench Run -benchtime 2s -o bin/pipeline.test -cpuprofile bin/cpu.prof ./internal/pipeline
	go tool pprof -proto -output cmd/logmill/default.pgo bin/cpu.prof

dist:
	scripts/dist
