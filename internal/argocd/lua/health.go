package lua

import (
	"context"
	"encoding/json"
	"slices"

	lua "github.com/yuin/gopher-lua"
)

// Health is the result of a health script. An empty Status is valid: Argo CD ignores it in an application's health, and
// waits on it in a sync.
type Health struct {
	Status  string `json:"status"`
	Message string `json:"message"`
	// DeletionMessage, if set, replaces Argo CD's own message for a terminating object, whose status is then Status.
	DeletionMessage string `json:"deletionMessage,omitempty"`
}

// InvalidHealth replaces the result of a script whose status is not a known one.
var InvalidHealth = Health{Status: "Unknown", Message: "Lua returned an invalid health status"}

var healthStatuses = []string{"Healthy", "Progressing", "Suspended", "Degraded", "Missing", "Unknown"}

// RunHealthCheck runs a health script. It returns nil if the script does, which leaves the object to gitops-engine's check. It ignores
// deletionTimestamp, which Argo CD's controller checks after the script.
func (r Runtime) RunHealthCheck(ctx context.Context, script *Script, obj map[string]any) (*Health, error) {
	r.prefersLazy = true
	result, err := r.run(ctx, script, obj, nil)
	if err != nil || result == lua.LNil {
		return nil, err
	}
	encoded, err := tableToJSON(result)
	if err != nil {
		return nil, err
	}
	return new(decodeHealth(encoded)), nil
}

func decodeHealth(encoded []byte) Health {
	var health Health
	if json.Unmarshal(encoded, &health) != nil {
		return Health{} // a list, or a field that is not a string
	}
	if !slices.Contains(healthStatuses, health.Status) {
		return InvalidHealth
	}
	return health
}
