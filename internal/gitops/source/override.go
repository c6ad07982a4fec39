package source

import (
	"encoding/json"
	"path"
	"slices"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"sigs.k8s.io/yaml"

	"github.com/capstan-gitops/capstan/internal/kube/manifest"
)

const overrideFilePrefix = ".argocd-source"

// applyOverrideFiles returns request.Spec, merged with .argocd-source.yaml and then .argocd-source-<name>.yaml in dir.
func applyOverrideFiles(request Request, dir directory) (Spec, error) {
	spec := request.Spec
	for _, name := range []string{overrideFilePrefix + ".yaml", overrideFilePrefix + "-" + request.Name + ".yaml"} {
		if !slices.Contains(dir.names, name) {
			continue
		}
		name = path.Join(dir.path, name)
		_, data, err := request.Checkout.readInputFile(name)
		if err == nil {
			spec, err = mergeSpec(spec, data)
		}
		if err != nil {
			return Spec{}, addPosition(err, request.Checkout.getPosition(name), "invalid overrides")
		}
	}
	return spec, nil
}

// mergeSpec applies overrides, in YAML, to spec as a JSON merge patch.
func mergeSpec(spec Spec, overrides []byte) (Spec, error) {
	if err := manifest.CheckLimits(overrides); err != nil {
		return Spec{}, err
	}
	patch, err := yaml.YAMLToJSON(overrides)
	if err != nil || string(patch) == "null" {
		return spec, manifest.RedactError(err)
	}
	data, err := json.Marshal(spec)
	if err != nil {
		return Spec{}, err
	}
	data, err = jsonpatch.MergePatch(data, patch)
	if err != nil {
		return Spec{}, err
	}
	var merged Spec
	err = json.Unmarshal(data, &merged)
	return merged, err
}
