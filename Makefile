export CGO_ENABLED := 0
export PATH := $(CURDIR)/.tools/bin:$(PATH)

VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null | sed 's/^v//' | grep . || echo devel)
LDFLAGS := -s -w -X main.version=$(VERSION)
PREFIX ?= $(HOME)/.local
TARGETS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
TAGS := realmodel,postgres,ollama,claudecode

.DEFAULT_GOAL := help
.PHONY: $(shell sed -n 's/^\([a-z-]*\):.*/\1/p' $(MAKEFILE_LIST))

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / {printf "  make %-16s %s\n", $$1, $$2}' $(MAKEFILE_LIST)

run: pi build ## Set up what is missing, and start the worker
	bin/wxflow setup --if-needed
	bin/wxflow worker

demo: pi build ## Try it with no WeChat account and no API key
	bin/wxflow demo

build: ## Build bin/wxflow; the first time takes about 10 CPU-minutes
	go build -ldflags '$(LDFLAGS)' -o bin/wxflow ./cmd/wxflow

install: build ## Install to PREFIX/bin (default ~/.local)
	mkdir -p "$(DESTDIR)$(PREFIX)/bin"
	install -m 755 bin/wxflow "$(DESTDIR)$(PREFIX)/bin/wxflow"

test: test-tools ## Run the tests, with real Temporal, Pi and SQLite
	go test -count=1 -timeout 60m ./...

lint: ## Run go vet, golangci-lint, workflowcheck and the macOS cross-compile
	@ops/tools.sh golangci-lint workflowcheck
	go vet -tags $(TAGS) ./...
	golangci-lint run
	workflowcheck ./workflows/...
	GOOS=darwin GOARCH=arm64 go vet $$(git ls-files '*_darwin.go' | sed 's|/[^/]*$$||; s|^|./|' | sort -u)

# Your own Pi, if you have one.
pi:
	@command -v pi >/dev/null && ops/tools.sh node || ops/tools.sh pi

test-tools:
	@ops/tools.sh pi pi-oldest temporal
