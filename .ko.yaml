# The base has no shell. It brings the CA roots that Git over HTTPS needs.
defaultBaseImage: gcr.io/distroless/static-debian12:nonroot
defaultPlatforms: [linux/amd64, linux/arm64]
defaultLdflags:
  - -s -w
  - -X github.com/capstan-gitops/capstan/internal/version.override={{.Env.VERSION}}
