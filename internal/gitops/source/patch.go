package source

import (
	"regexp"

	"github.com/capstan-gitops/capstan/internal/kube/manifest"
)

// recordEmptyPatches adds each empty patch file of k to l.skipped, because kustomize ignores one without a message.
// Errors are left to the build, which reads the same files.
func (l *loader) recordEmptyPatches(k *kustomization) {
	var entries []string
	for _, patch := range k.spec.Patches {
		entries = append(entries, patch.Path)
	}
	for _, patch := range k.spec.PatchesStrategicMerge { //nolint:staticcheck // Deprecated, but repositories use it.
		entries = append(entries, string(patch))
	}
	for _, entry := range entries {
		name, isDir, err := k.resolveEntry(entry)
		if err != nil || isDir {
			continue // An inline patch is not the path of a file.
		}
		data, err := k.checkout.readFile(name)
		if err == nil && manifest.IsEmpty(data) {
			l.skipped = append(l.skipped, manifest.SkippedFile{Path: k.checkout.getPosition(name).File, Reason: manifest.SkipEmptyPatch})
		}
	}
}

var unparsedPatchPattern = regexp.MustCompile(`unable to parse SM or JSON patch from \[path: "(.*)"\]`)

// findPatchSyntaxError returns the error in the patch file of k that message, from kustomize, reports without a cause, or nil.
func (k *kustomization) findPatchSyntaxError(message string) error {
	match := unparsedPatchPattern.FindStringSubmatch(message)
	if match == nil {
		return nil
	}
	file, data, err := k.checkout.readInputFile(k.dir + "/" + match[1])
	if err != nil {
		return nil //nolint:nilerr // The caller reports message instead.
	}
	return manifest.ValidateYAML(file, data)
}
