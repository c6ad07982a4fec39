//go:build pin

// Package tools keeps requirements in go.mod that nothing else imports.
package tools

// Kubernetes requires these modules at v0.0.0, which does not exist. Without an
// import, `go mod tidy` drops the project's own requirement and `go list -m all` fails.
import (
	_ "k8s.io/cri-streaming/pkg/streaming/portforward"
	_ "k8s.io/sample-apiserver/pkg/apis/wardle"
)
