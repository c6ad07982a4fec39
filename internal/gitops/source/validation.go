package source

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/kustomize/api/konfig"

	"github.com/capstan-gitops/capstan/internal/kube/manifest"
)

// remotePattern matches the entries that kustomize would download or pass to git.
var remotePattern = regexp.MustCompile(`(?i)^\s*(git::|[a-z][a-z0-9+.-]*://|https?:|[a-z][a-z0-9-]*@|github\.com[/:])`)

func isRemote(entry string) bool { return remotePattern.MatchString(entry) }

// fileFields are the fields that contain file paths, in a kustomization or in the configuration of a built-in
// generator or transformer. Kustomize matches their names case-insensitively.
var fileFields = []string{"path", "paths", "files", "env", "envs", "crds", "configurations", "patchesstrategicmerge", "targetfilepath"}

// validate returns an error if k would make kustomize run a program or access the network. It also inlines k's plugins.
func (k *kustomization) validate() error {
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&k.spec)
	if err != nil {
		return err
	}
	if err := k.validateValue(fields, false); err != nil {
		return err
	}
	// Inline the plugin configurations, so that kustomize reads exactly what was validated.
	for _, entries := range []*[]string{&k.spec.Generators, &k.spec.Transformers, &k.spec.Validators} {
		var inline []string
		for _, entry := range *entries {
			plugins, err := k.validatePlugins(entry)
			if err != nil {
				return k.addEntryPosition(entry, err)
			}
			inline = append(inline, plugins...)
		}
		*entries = inline
	}
	return nil
}

// addEntryPosition returns err at the position of entry. It keeps the type of a *NotRenderedError.
func (k *kustomization) addEntryPosition(entry string, err error) error {
	if _, isNotRendered := errors.AsType[*NotRenderedError](err); isNotRendered {
		return fmt.Errorf("%s: %w", k.findPosition(entry), err)
	}
	return k.findPosition(entry).Errorf("%v", err)
}

// validatePlugins validates the plugin configurations in entry, which is inline YAML or a file path, and returns them as JSON.
func (k *kustomization) validatePlugins(entry string) ([]string, error) {
	if isRemote(entry) {
		return nil, errRemoteNotAllowed
	}
	name, data, err := k.readPluginEntry(entry)
	if err != nil {
		return nil, err
	}
	plugins, err := (&manifest.Parser{YAML12: true, Kustomize: true}).Parse(name, data)
	if err != nil {
		return nil, err
	}
	if len(plugins) == 0 {
		return nil, errors.New(name + " configures no generator or transformer")
	}

	var validated []string
	for _, plugin := range plugins {
		if plugin.GetAPIVersion() != konfig.BuiltinPluginApiVersion || plugin.GetKind() == "HelmChartInflationGenerator" {
			return nil, &NotRenderedError{Reason: NeedsPlugin, Subject: plugin.GetKind()}
		}
		data, err := plugin.MarshalJSON()
		if err := errors.Join(err, k.validateValue(plugin.Object, false)); err != nil {
			return nil, err
		}
		validated = append(validated, string(data))
	}
	return validated, nil
}

// readPluginEntry returns entry itself if it is inline YAML, and otherwise the content of the file that it names.
func (k *kustomization) readPluginEntry(entry string) (name string, data []byte, err error) {
	if strings.Contains(entry, "\n") || strings.HasPrefix(entry, "{") {
		return "inline", []byte(entry), nil
	}
	name, isDir, err := k.resolveEntry(entry)
	if err != nil {
		return "", nil, err
	}
	if isDir {
		// The build of a directory could set the plugin's fields after they are validated.
		return "", nil, errors.New("a generator or transformer must be a file, not a directory")
	}
	data, err = k.checkout.readFile(name)
	return name, data, err
}

var errRemoteNotAllowed = errors.New("only resources and components can be remote")

// validateValue recursively rejects URLs in fileFields, and strings with YAML aliases that exceed the limits.
// isFilePath is true if value belongs to one of fileFields.
func (k *kustomization) validateValue(value any, isFilePath bool) error {
	switch value := value.(type) {
	case string:
		_, afterKey, _ := strings.Cut(value, "=") // A generator's file may be given as key=path.
		if isFilePath && (isURL(value) || isURL(afterKey)) {
			return k.findPosition(value).Errorf("%v", errRemoteNotAllowed)
		}
		if err := manifest.CheckLimits([]byte(value)); err != nil {
			return k.findPosition("").Errorf("an inline patch: %v", err)
		}
	case []any:
		for _, item := range value {
			if err := k.validateValue(item, isFilePath); err != nil {
				return err
			}
		}
	case map[string]any:
		for key, item := range value {
			isFileField := slices.ContainsFunc(fileFields, func(field string) bool { return strings.EqualFold(field, key) })
			if err := k.validateValue(item, isFileField); err != nil {
				return err
			}
		}
	}
	return nil
}

func isURL(name string) bool {
	name = strings.ToLower(name)
	return strings.HasPrefix(name, "http:") || strings.HasPrefix(name, "https:")
}
