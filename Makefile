GOLANGCI_LINT_VERSION := 2.12.2

ifeq ($(shell uname -s),Darwin)
CACHE ?= $(HOME)/Library/Caches/payloom
SHA256SUM := shasum -a 256
else
CACHE ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/payloom
SHA256SUM := sha256sum
endif

GOLANGCI_LINT := $(CACHE)/golangci-lint-$(GOLANGCI_LINT_VERSION)

.PHONY: build install dist check-install run test bench generate lint lint-go lint-workflows lint-modules lint-generated golangci-lint check-deploy

VERSION ?= $(or $(shell git describe --tags --always --dirty 2>/dev/null),unknown)
STAMP = -X main.version=$(VERSION)

build:
	go build -ldflags '$(STAMP)' -o bin/payloom ./cmd/payloom

install:
	go install -ldflags '$(STAMP)' ./cmd/payloom

PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
# No cgo, so that the program runs on any system of its kind, and no path of the machine that built it.
DIST_BUILD ?= CGO_ENABLED=0 go build -trimpath

dist:
	rm -rf dist
	@set -e; for platform in $(PLATFORMS); do \
		os=$${platform%/*}; arch=$${platform#*/}; name=payloom_$(VERSION)_$${os}_$$arch; \
		echo "Building dist/$$name.tar.gz"; \
		mkdir -p "dist/$$name/api"; \
		GOOS=$$os GOARCH=$$arch $(DIST_BUILD) -ldflags '-s -w $(STAMP)' -o "dist/$$name/payloom" ./cmd/payloom; \
		cp -R LICENSE README.md CHANGELOG.md docs "dist/$$name"; cp api/openapi.yaml "dist/$$name/api"; \
		tar -C dist -czf "dist/$$name.tar.gz" "$$name"; rm -r "dist/$$name"; \
	done
	$(MAKE) --no-print-directory dist-python
	$(MAKE) --no-print-directory dist-typescript
	cd dist && $(SHA256SUM) payloom* > SHA256SUMS

.PHONY: dist-python check-clients
dist-python:
	mkdir -p dist && rm -f dist/payloom-*.whl
	python=$$(client/python/tools "$(CACHE)") && cd client/python && "$$python" -m flit_core.wheel --outdir ../../dist

# Packs the TypeScript and Python clients, installs them outside the checkout, and tests them against `payloom up`.
check-clients: build dist-python dist-typescript
	.ci/check-clients "$(CURDIR)/bin/payloom" "$(CACHE)"

TYPESCRIPT := client/typescript
TYPESCRIPT_TOOLS := $(TYPESCRIPT)/node_modules/.package-lock.json

$(TYPESCRIPT_TOOLS): $(TYPESCRIPT)/package-lock.json
	cd $(TYPESCRIPT) && npm ci --prefer-offline --ignore-scripts

.PHONY: dist-typescript
dist-typescript: $(TYPESCRIPT_TOOLS)
	mkdir -p dist
	cd $(TYPESCRIPT) && npm pack --loglevel warn --pack-destination ../../dist

# Runs the demo from this machine's archive in dist/, and from `make install`, `make run` and `go install` of HEAD.
check-install:
	SHA256SUM='$(SHA256SUM)' .ci/check-install

# Opens, with this build, a data folder that an earlier commit has filled. It needs the repository's history.
.PHONY: check-upgrade
check-upgrade:
	.ci/check-upgrade "$(CACHE)"

run: build
	bin/payloom up --demo

# The tests start their own PostgreSQL and Temporal. RACE=1 adds the race detector.
test:
	go test $(if $(filter 1,$(RACE)),-race )-timeout 45m ./...
	@command -v chromium >/dev/null || command -v chromium-browser >/dev/null || command -v google-chrome >/dev/null || \
		test -d '/Applications/Google Chrome.app' || \
		echo "No browser was found, so the console's browser tests were SKIPPED. Install chromium to run them."
	@command -v npm >/dev/null || ls '$(CACHE)'/axe-core-*.js >/dev/null 2>&1 || \
		echo "The console's accessibility check was SKIPPED. Install npm to run it."
	@command -v curl >/dev/null && command -v jq >/dev/null || \
		echo "The commands of the README and of docs/start were SKIPPED. Install curl and jq to run them."
	@command -v xmllint >/dev/null && command -v apt-get >/dev/null || \
		echo "Unless xmllint and ISO's schemas are here, the check of pain.001 was SKIPPED. See docs/contributing.md."

# About 45 minutes and 15 GB of disk. BENCH takes flags for every suite, as in BENCH='--duration 2s --entries 100000 --lines 50000'.
bench: build
	bin/payloom bench ledger $(BENCH)
	bin/payloom bench orders $(BENCH)
	bin/payloom bench reconcile $(BENCH)
	bin/payloom bench notifications $(BENCH)
	bin/payloom bench sellers $(BENCH)
	bin/payloom bench import $(BENCH)
	bin/payloom bench console $(BENCH)

# DRILL takes its flags, as in DRILL='--seed 7 --duration 5m'.
.PHONY: drill
drill: build
	bin/payloom drill $(DRILL)

# The generators are pinned in tools/go.mod and client/typescript/package-lock.json.
generate: $(TYPESCRIPT_TOOLS)
	go generate ./...
	node $(TYPESCRIPT)/generate.mjs

lint: lint-go lint-workflows lint-modules lint-generated

lint-go: golangci-lint
	"$(GOLANGCI_LINT)" run ./...
	go vet ./...

lint-workflows:
	go tool -modfile=tools/go.mod workflowcheck ./workflows/...

lint-modules:
	go mod tidy -diff

# The Compose file, the Kubernetes manifests, the alert rules with their tests, and the dashboard's queries.
check-deploy:
	deploy/check "$(CACHE)/deploy-tools"

# Runs every command in docs/start and docs/guides, each page on servers of its own. check-production has going-live.md.
.PHONY: check-guides
check-guides:
	go test ./e2e -run TestTheGuides -slow -count 1 -timeout 20m

# Runs what the manifests and the Compose file run, as processes, and fails PostgreSQL over under load.
.PHONY: check-production
check-production: build check-deploy
	PATH="$$PATH:$(CACHE)/deploy-tools" go test ./e2e/production -count 1 -v -timeout 20m -payloom "$(CURDIR)/bin/payloom"

# It generates in a copy, so the work tree is not touched and need not be committed.
lint-generated:
	@set -e; scratch=$$(mktemp -d); trap 'rm -rf "$$scratch"' EXIT; \
	mkdir "$$scratch/present"; \
	find . -mindepth 1 -maxdepth 1 ! -name .git ! -name bin ! -name dist -exec cp -R {} "$$scratch/present" \; ; \
	cd "$$scratch"; rm -rf present/$(TYPESCRIPT)/node_modules; cp -R present generated; \
	$(MAKE) --no-print-directory -C generated generate; \
	diff -ru -x node_modules present generated || { echo "Generated files are out of date: run 'make generate'." >&2; exit 1; }

# The program is moved into place last, so that an interrupted installation is never used.
golangci-lint:
	@set -e; test -x "$(GOLANGCI_LINT)" && exit 0; \
	echo "Installing golangci-lint $(GOLANGCI_LINT_VERSION) into $(CACHE)."; \
	mkdir -p "$(CACHE)"; scratch=$$(mktemp -d "$(CACHE)/unfinished.XXXXXX"); trap 'rm -rf "$$scratch"' EXIT; \
	if command -v micromamba >/dev/null; then \
		micromamba create --yes --quiet --prefix "$$scratch/env" --override-channels --channel conda-forge \
			golangci-lint=$(GOLANGCI_LINT_VERSION); \
	else \
		GOBIN="$$scratch/env/bin" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$(GOLANGCI_LINT_VERSION); \
	fi; \
	mv "$$scratch/env/bin/golangci-lint" "$(GOLANGCI_LINT)"
