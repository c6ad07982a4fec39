package helm

import (
	"bytes"
	"errors"
	"slices"
	"strings"

	"github.com/capstan-gitops/capstan/internal/kube/manifest"
)

const hookAnnotation = "helm.sh/hook"

var (
	testEvents = []string{"test", "test-success"}
	hookEvents = append([]string{
		"pre-install", "post-install", "pre-upgrade", "post-upgrade", "pre-delete", "post-delete", "pre-rollback", "post-rollback",
	}, testEvents...)
)

// objectCollector parses the output of one rendering.
type objectCollector struct {
	release Release
	parser  *manifest.Parser
	objects []manifest.Object
}

func newObjectCollector(release Release) *objectCollector {
	parser := &manifest.Parser{AllowDuplicateKeys: true, YAML12: release.Kustomize, Kustomize: release.Kustomize}
	return &objectCollector{release: release, parser: parser}
}

func (c *objectCollector) addCRDs(file string, data []byte) error {
	objects, err := c.parser.Parse(file, data)
	c.objects = append(c.objects, objects...)
	return err
}

// addOutput adds the objects in output, which is the result of the template text in file.
func (c *objectCollector) addOutput(file string, text []byte, output string) error {
	for _, document := range splitDocuments(output) {
		document = strings.TrimLeft(document, " \t\r\n")
		if document == "" {
			continue
		}
		contents, err := c.parser.ParseFile(file, []byte(document))
		if parseErr, ok := errors.AsType[*manifest.Error](err); ok {
			return c.newOutputError(file, parseErr.Cause)
		}
		if err != nil {
			return err
		}
		if len(contents.Skipped) > 0 && contents.Skipped[0].Reason == manifest.SkipNotManifest {
			return c.newOutputError(file, "a document has no apiVersion and kind")
		}
		for _, object := range contents.Objects {
			if !c.isOmittedHook(object) {
				object.Line = findTemplateLine(text, object.GetKind())
				c.objects = append(c.objects, object)
			}
		}
	}
	return nil
}

// splitDocuments splits output where Helm does: at each line that starts with "---". Unlike in YAML, text may follow without a space.
func splitDocuments(output string) []string {
	documents := strings.SplitAfter("\n"+output, "\n---")
	for i := range len(documents) - 1 {
		documents[i] = strings.TrimSuffix(documents[i], "---")
	}
	return documents
}

func (c *objectCollector) newOutputError(file, cause string) error {
	return manifest.Position{File: file}.Errorf("in the template's output: %s%s", cause, formatValuesFiles(c.release))
}

// isOmittedHook reports whether object is a hook that the release skips, or that has an event unknown to Helm.
func (c *objectCollector) isOmittedHook(object manifest.Object) bool {
	events, isHook := object.GetAnnotations()[hookAnnotation]
	if !isHook {
		return false
	}
	for event := range strings.SplitSeq(strings.ToLower(events), ",") {
		event = strings.TrimSpace(event)
		if c.release.SkipHooks || !slices.Contains(hookEvents, event) || c.release.SkipTests && slices.Contains(testEvents, event) {
			return true
		}
	}
	return false
}

// findTemplateLine returns the line where the only manifest of kind starts in the template text, or 0 if there is not
// exactly one.
func findTemplateLine(text []byte, kind string) int {
	found := 0
	number := 0
	var previous []byte
	for line := range bytes.Lines(bytes.TrimPrefix(text, []byte(enterCall))) {
		number++
		value, isKindField := bytes.CutPrefix(line, []byte("kind:"))
		if isKindField && string(bytes.Trim(value, " \"'\r\n")) == kind {
			if found != 0 {
				return 0
			}
			found = number
			if bytes.HasPrefix(previous, []byte("apiVersion:")) {
				found--
			}
		}
		previous = line
	}
	return found
}
