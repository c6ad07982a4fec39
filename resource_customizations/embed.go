// Package customizations holds Capstan's health checks and actions in the layout
// of Argo CD's resource_customizations. The Lua files are generated from
// internal/argocd/bundle/lua; the suites and fixtures beside them are not.
package customizations

import (
	"embed"
	"sync"

	"github.com/capstan-gitops/capstan/internal/argocd/lua"
)

// Files has the scripts and each kind's diff.yaml, without the tests.
//
//go:embed */*/health.lua */*/diff.yaml */*/actions/discovery.lua */*/actions/*/action.lua
//go:embed Namespace/health.lua Namespace/actions/discovery.lua Namespace/actions/*/action.lua
var Files embed.FS

// Library returns the scripts, Namespace's included.
var Library = sync.OnceValue(func() *lua.Library {
	library, err := lua.ReadTree(Files, "resource_customizations")
	if err != nil {
		panic(err) // Embedded files are always readable.
	}
	return library
})
