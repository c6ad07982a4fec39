package action

import (
	"testing"

	"github.com/capstan-gitops/capstan/internal/argocd/lua"
)

func TestValidateParams(t *testing.T) {
	const source = `obj.spec.replicas = actionParams["replicas"]`
	offered := []lua.Action{{Name: "scale", Params: []lua.Param{{Name: "replicas"}}}, {Name: "restart"}}
	for _, tc := range []struct{ action, param, expectedError string }{
		{"scale", "replicas", ""},
		{"scale", "replica", `action "scale" has no parameter "replica": it declares replicas`},
		{"restart", "replicas", `action "restart" has no parameter "replicas": it declares none`},
		{"unlisted", "replicas", ""},
		{"unlisted", "replica", `action "unlisted" has no parameter "replica": it declares none`},
	} {
		actualError := ""
		if err := validateParams(tc.action, source, offered, map[string]string{tc.param: "3"}); err != nil {
			actualError = err.Error()
		}
		if actualError != tc.expectedError {
			t.Errorf("validateParams(%s, %s) returned %q, expected %q", tc.action, tc.param, actualError, tc.expectedError)
		}
	}
}
