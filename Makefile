# Everything here needs only Go, make and git. Run `make` for the list of targets.

export CGO_ENABLED := 0

# Property tests repeat exactly. RAPID_SEED=0 draws a new seed for each run.
export RAPID_SEED ?= 1

VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null)
# Debug information doubles the time that these programs take to link.
LDFLAGS := -s -w
GOTEST  := go test -ldflags '$(LDFLAGS)'

# The tools have modules of their own, so that they cannot move our Kubernetes version.
CONTROLLER_GEN := go tool -modfile=tools/generate/go.mod controller-gen
GOLANGCI_LINT  := go tool -modfile=tools/lint/go.mod golangci-lint
HELM           := go tool -modfile=tools/helm/go.mod helm
KO             := go tool -modfile=tools/image/go.mod ko

.PHONY: help
help: ## List the targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / { printf "  make %-16s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

.PHONY: build
build: ## Build capstan, luatest and capstan-sandbox into bin/
	@test -x bin/capstan-sandbox || echo "The first build compiles Kubernetes itself: about six minutes on two cores."
	go build -ldflags '$(LDFLAGS)' -o bin/ ./cmd/luatest
	go build -ldflags '$(LDFLAGS)' -o bin/ ./cmd/capstan
	go build -ldflags '$(LDFLAGS)' -o bin/ ./cmd/capstan-sandbox

.PHONY: demo
demo: build ## Show the whole product on a throw-away control plane
	@examples/demo.sh

.PHONY: test
test: build ## Run the unit, property and end-to-end tests
	@# Compiling Helm while the tests run would starve their sandboxes.
	$(HELM) version --short
	$(GOTEST) -timeout 20m ./...

# The end-to-end tests run programs in bin/, which this does not instrument: see the target race.
.PHONY: test-race
test-race: ## Run the unit tests under the race detector; needs a C compiler
	CGO_ENABLED=1 $(GOTEST) -race -vet=off -timeout 20m ./cmd/luatest ./controller/... ./internal/argocd/... ./internal/cli/... \
		./internal/gitops/... ./internal/kube/... ./internal/operator/... ./luatest/...

.PHONY: test-peers
test-peers: build ## Test beside real Argo CD and Capsule; a test says which variable it lacks
	$(GOTEST) -count 1 -v -timeout 30m ./test/peers

# ko loads an image of the repository kind.local into the nodes of the kind cluster, and needs no registry.
KIND_IMAGE_FLAGS = IMAGE=kind.local/capstan KIND_CLUSTER_NAME=$(DISPOSABLE_CONTEXT:kind-%=%) \
	KO_DEFAULTPLATFORMS=linux/$(shell go env GOARCH)
# Not inline, since `make -n` runs a recipe line that contains $(MAKE).
PUSH_IMAGE = $(MAKE) -s --no-print-directory image $(if $(IMAGE),,$(KIND_IMAGE_FLAGS))

.PHONY: test-cluster
test-cluster: ## Test the image and the chart on the cluster DISPOSABLE_CONTEXT, draining a node
	$(if $(DISPOSABLE_CONTEXT),,$(error set DISPOSABLE_CONTEXT to a context of KUBECONFIG whose nodes may be drained))
	$(if $(IMAGE)$(PREBUILT_IMAGE)$(filter kind-%,$(DISPOSABLE_CONTEXT)),,$(error set IMAGE to a repository to push to, or PREBUILT_IMAGE))
	image=$(or $(PREBUILT_IMAGE),$$($(PUSH_IMAGE))) && \
		CAPSTAN_DISPOSABLE_CONTEXT='$(DISPOSABLE_CONTEXT)' CAPSTAN_IMAGE=$$image CAPSTAN_WORKLOAD_IMAGE='$(WORKLOAD_IMAGE)' \
		$(GOTEST) -count 1 -v -timeout 30m ./test/cluster

SOAK := SOAK_DURATION=$(or $(SOAK_DURATION),4m) SOAK_SEED=$(or $(SOAK_SEED),1)

.PHONY: soak
soak: build ## Change a cluster at random while its processes are killed; SOAK_SEED and SOAK_DURATION vary it
	$(SOAK) $(GOTEST) -count 1 -v -timeout 0 -run TestSoak ./test/soak

.PHONY: race
race: build ## Run the soak and the end-to-end tests on a capstan with the race detector; needs a C compiler
	CGO_ENABLED=1 go build -race -ldflags '$(LDFLAGS)' -o bin/ ./cmd/capstan
	rm -rf bin/races && mkdir bin/races
	$(SOAK) GORACE='log_path=$(CURDIR)/bin/races/report atexit_sleep_ms=0' $(GOTEST) -count 1 -p 1 -timeout 0 ./test/soak ./test/e2e; \
		status=$$?; ! grep -r '' bin/races && exit $$status

# `go test -fuzz` would compile Kubernetes again to instrument it. This instruments only the package under test.
.PHONY: fuzz
fuzz: ## Run each fuzz test for FUZZ_TIME; FUZZ=regex picks some
	set -e; git grep -oE '^func Fuzz[A-Za-z]+' -- '*_test.go' | grep -E '$(or $(FUZZ),.)' | sed 's|/[^/]*:func||' | while read dir name; do \
		$(GOTEST) -c -gcflags -d=libfuzzer -o bin/fuzz.test ./$$dir; \
		(cd $$dir && '$(CURDIR)/bin/fuzz.test' -test.run '^$$' -test.fuzz "^$$name\$$" -test.fuzztime $(or $(FUZZ_TIME),20s) \
			-test.fuzzminimizetime 50x -test.fuzzcachedir '$(CURDIR)/bin/corpus'); \
	done

.PHONY: luatest
luatest: ## Test the Lua scripts, and require that every line runs
	go run ./cmd/luatest --coverage --min-coverage 100 resource_customizations

.PHONY: lint
lint: ## Type-check and lint all code, tests included
	go vet ./...
	$(GOLANGCI_LINT) run

.PHONY: generate
generate: generate-api ## Regenerate the CRDs, the role, deep copies, Lua scripts, the Argo CD component and docs/reference/api.md
	go generate ./...

.PHONY: generate-api
generate-api:
	$(CONTROLLER_GEN) object paths=./api/...
	$(CONTROLLER_GEN) crd paths='./api/v1beta2;./api/ledger/...;./api/report/...' output:crd:dir=kustomize/operator/crds
	go run ./tools/crdtrim $(patsubst %,kustomize/operator/crds/capsule.clastix.io_%.yaml,tenants rulestatuses)
	cd kustomize/operator/crds && { echo resources:; LC_ALL=C ls *_*.yaml | sed 's/^/  - /'; } > kustomization.yaml
	$(CONTROLLER_GEN) rbac:roleName=capstan paths=./controller/operator/... output:rbac:dir=kustomize/operator

.PHONY: bench
bench: build ## Measure the product; BENCH=regex picks cases
	$(GOTEST) -run '^$$' -bench '$(or $(BENCH),.)' -benchtime 1x -timeout 3h ./test/bench

PLATFORMS ?= $(shell go env GOOS)/$(shell go env GOARCH)
SHIPPED   := LICENSE $(wildcard README.md CHANGELOG.md) charts docs examples kustomize resource_customizations
SHA256SUM  = $(if $(shell command -v sha256sum),sha256sum,shasum -a 256)

.PHONY: dist
dist: ## Write archives and checksums to dist/; PLATFORMS='linux/arm64 darwin/arm64' picks systems
	rm -rf dist/capstan_* dist/checksums.txt
	set -e; for platform in $(PLATFORMS); do \
		os=$${platform%/*}; arch=$${platform#*/}; name=capstan_$(or $(VERSION),devel)_$${os}_$$arch; \
		GOOS=$$os GOARCH=$$arch go build -o dist/$$name/bin/ \
			-ldflags '$(LDFLAGS) -X github.com/capstan-gitops/capstan/internal/version.override=$(VERSION)' ./cmd/...; \
		git ls-files $(SHIPPED) ':!*.go' | tar -cf - -T - | tar -xf - -C dist/$$name; \
		tar -czf dist/$$name.tar.gz -C dist $$name; \
		rm -r dist/$$name; \
	done
	cd dist && $(SHA256SUM) *.tar.gz > checksums.txt

.PHONY: image
image: ## Build the image into dist/image, or with IMAGE=registry/name push it
	VERSION=$(VERSION) KO_DOCKER_REPO=$(or $(IMAGE),capstan) $(KO) build ./cmd/capstan --bare --tags $(or $(VERSION),devel) \
		--image-user 65532:65532 $(if $(IMAGE),,--push=false --oci-layout-path dist/image) $(KO_FLAGS)
