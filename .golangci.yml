version: "2"

linters:
  default: standard # errcheck, govet, ineffassign, staticcheck, unused
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - misspell
    - nilerr
    - nolintlint
    - unconvert
    - usestdlibvars
  exclusions:
    presets: [std-error-handling]
  settings:
    # Imports run one way: cmd -> controller, cli -> gitops -> operator, argocd -> kube -> api.
    # Each layer denies the whole module and allows the layers below it. In lax mode the longest prefix decides.
    depguard:
      rules:
        api:
          list-mode: lax
          files: ["${base-path}/api/**"]
          allow: [github.com/capstan-gitops/capstan/api]
          deny:
            - &module { pkg: github.com/capstan-gitops/capstan, desc: not a lower layer; see docs/architecture.md }
            - { pkg: sigs.k8s.io/controller-runtime, desc: API types need no client }
        kube:
          list-mode: lax
          files: ["${base-path}/internal/kube/**"]
          allow:
            - github.com/capstan-gitops/capstan/api
            - github.com/capstan-gitops/capstan/internal/kube
          deny:
            - *module
            - &engine { pkg: github.com/argoproj, desc: the operator does not depend on gitops-engine }
        operator:
          list-mode: lax
          files: ["${base-path}/internal/operator/**", "!$test"]
          allow:
            - github.com/capstan-gitops/capstan/api
            - github.com/capstan-gitops/capstan/internal/kube
            - github.com/capstan-gitops/capstan/internal/operator
          deny:
            - *module
            - *engine
            - { pkg: github.com/capstan-gitops/capstan/internal/kube/watchcache, desc: a decision performs no I/O }
            - { pkg: sigs.k8s.io/controller-runtime, desc: a decision has no client }
            - { pkg: k8s.io/client-go/dynamic, desc: a decision has no client }
            - { pkg: k8s.io/client-go/kubernetes, desc: a decision has no client }
            - { pkg: k8s.io/client-go/rest, desc: a decision has no client }
            - { pkg: github.com/go-logr/logr, desc: a decision has no logger }
            - { pkg: k8s.io/klog, desc: a decision has no logger }
            - { pkg: log, desc: a decision has no logger }
        argocd:
          list-mode: lax
          files: ["${base-path}/internal/argocd/**", "!$test"]
          allow:
            - github.com/capstan-gitops/capstan/api
            - github.com/capstan-gitops/capstan/internal/argocd
            - github.com/capstan-gitops/capstan/internal/kube
            - github.com/capstan-gitops/capstan/resource_customizations
          deny: [*module]
        gitops:
          list-mode: lax
          files: ["${base-path}/internal/gitops/**", "!$test"]
          allow:
            - github.com/capstan-gitops/capstan/api
            - github.com/capstan-gitops/capstan/internal/argocd
            - github.com/capstan-gitops/capstan/internal/gitops
            - github.com/capstan-gitops/capstan/internal/kube
            - github.com/capstan-gitops/capstan/internal/operator
            - github.com/capstan-gitops/capstan/kustomize
          deny: [*module]
        cli:
          list-mode: lax
          files: ["${base-path}/internal/cli/**", "!$test"]
          allow:
            - github.com/capstan-gitops/capstan/api
            - github.com/capstan-gitops/capstan/internal/argocd
            - github.com/capstan-gitops/capstan/internal/cli
            - github.com/capstan-gitops/capstan/internal/gitops
            - github.com/capstan-gitops/capstan/internal/kube
            - github.com/capstan-gitops/capstan/internal/operator
            - github.com/capstan-gitops/capstan/kustomize
          deny: [*module]
        operator-controllers:
          list-mode: lax
          files: ["${base-path}/controller/operator/**"]
          allow:
            - github.com/capstan-gitops/capstan/api
            - github.com/capstan-gitops/capstan/controller/operator
            - github.com/capstan-gitops/capstan/internal/kube
            - github.com/capstan-gitops/capstan/internal/operator
          deny: [*module, *engine]
        gitsync-controller:
          list-mode: lax
          files: ["${base-path}/controller/gitsync/**"]
          allow:
            - github.com/capstan-gitops/capstan/api
            - github.com/capstan-gitops/capstan/internal/argocd
            - github.com/capstan-gitops/capstan/internal/gitops
            - github.com/capstan-gitops/capstan/internal/kube
          deny: [*module]
        sandbox:
          list-mode: lax
          files: ["${base-path}/internal/sandbox/**"]
          allow:
            - github.com/capstan-gitops/capstan/api
            - github.com/capstan-gitops/capstan/internal/sandbox
            - github.com/capstan-gitops/capstan/kustomize
          deny: [*module]
        luatest:
          list-mode: lax
          files:
            - "${base-path}/luatest/**"
            - "${base-path}/resource_customizations/**"
            - "${base-path}/internal/argocd/lua/**"
            - "${base-path}/internal/cli/terminal/**"
            - "!$test"
          allow:
            - github.com/capstan-gitops/capstan/internal/argocd/lua
            - github.com/capstan-gitops/capstan/internal/cli/terminal
          deny:
            - *module
            - { pkg: k8s.io, desc: luatest builds in seconds because it has no Kubernetes libraries }
            - { pkg: sigs.k8s.io/controller-runtime, desc: luatest builds in seconds because it has no Kubernetes libraries }
        kubernetes-adapters:
          files:
            - $all
            - "!${base-path}/internal/kube/builtin/**"
            - "!${base-path}/internal/kube/resourcequota/**"
            - "!${base-path}/internal/sandbox/servers/**"
          deny:
            - { pkg: k8s.io/kubernetes, desc: its packages change between releases; add a function to internal/kube/builtin }

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/capstan-gitops/capstan]
