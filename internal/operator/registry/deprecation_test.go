package registry

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/operator/admission"
)

var (
	yamlBlockPattern         = regexp.MustCompile("(?ms)^ *```yaml\n(.*?)^ *```$")
	documentSeparatorPattern = regexp.MustCompile(`(?m)^ *---$`)
	templateLinePattern      = regexp.MustCompile(`(?m)^ *\{\{.*\}\}$`)
	templateActionPattern    = regexp.MustCompile(`\{\{.*?\}\}`)
)

func listDeprecations(t *testing.T, solar *v1beta2.Tenant) []admission.Finding {
	raw := newCreateRequest(v1beta2.GroupVersion.WithKind("Tenant"), solar.Name)
	raw.Namespace = ""
	raw.Object.Raw = encodeJSON(t, solar)
	findings, err := NewAdmissionTable().Evaluate(admission.Validating, admission.NewRequest(scenario{}.buildView(t, solar), raw))
	assertNoError(t, err)
	var deprecations []admission.Finding
	for _, finding := range findings {
		if strings.Contains(finding.Message, "deprecated") {
			deprecations = append(deprecations, finding)
		}
	}
	return deprecations
}

// parseTenantSample returns nil unless document is a Tenant or has no kind. Without a kind, it is a part of a Tenant or of its spec.
func parseTenantSample(document string) *v1beta2.Tenant {
	document = templateActionPattern.ReplaceAllString(templateLinePattern.ReplaceAllString(document, ""), "1")
	solar := &v1beta2.Tenant{}
	_ = yaml.Unmarshal([]byte(document), solar) // A sample of something else decodes to few fields or none.
	if solar.Kind == "" {
		_ = yaml.Unmarshal([]byte(document), &solar.Spec)
	} else if solar.Kind != "Tenant" {
		return nil
	}
	solar.Name = "solar"
	return solar
}

func TestSamplesUseNoDeprecatedField(t *testing.T) {
	root := os.DirFS("../../..")
	tenantCount := 0
	checkFile := func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := fs.ReadFile(root, name)
		var samples []string
		if path.Ext(name) == ".yaml" {
			samples = append(samples, string(content))
		}
		for _, match := range yamlBlockPattern.FindAllStringSubmatch(string(content), -1) {
			samples = append(samples, match[1])
		}
		for _, document := range documentSeparatorPattern.Split(strings.Join(samples, "\n---\n"), -1) {
			solar := parseTenantSample(document)
			if solar == nil {
				continue
			}
			if solar.Kind != "" {
				tenantCount++
			}
			for _, finding := range listDeprecations(t, solar) {
				t.Errorf("%s: %s", name, finding)
			}
		}
		return err
	}
	for _, name := range []string{"README.md", "docs", "examples"} {
		assertNoError(t, fs.WalkDir(root, name, checkFile))
	}
	if tenantCount < 10 {
		t.Errorf("found %d Tenants, expected at least 10", tenantCount)
	}
}

func TestDeprecationWarningsNameExistingFields(t *testing.T) {
	reference, err := os.ReadFile("../../../docs/reference/api.md")
	assertNoError(t, err)
	findings := listDeprecations(t, parseTenantSample(`
metadata: {annotations: {quota.resources.capsule.clastix.io/secrets._v1: "1"}}
spec:
  containerRegistries: {allowed: [a]}
  limitRanges: {items: [{limits: []}]}
  networkPolicies: {items: [{podSelector: {}}]}
  resourceQuotas: {items: [{hard: {pods: 1}}]}
  serviceOptions:
    additionalMetadata: &metadata {labels: {a: b}}
    allowedServices: {nodePort: false}
    externalIPs: {allowed: [192.0.2.0/24]}
    forbiddenLabels: &denied {denied: [c]}
    forbiddenAnnotations: *denied
  podOptions: {additionalMetadata: *metadata}
  namespaceOptions:
    additionalMetadata: *metadata
    additionalMetadataList: [*metadata]
    requiredMetadata: *metadata
    forbiddenLabels: *denied
    forbiddenAnnotations: *denied
  storageClasses: &classes {allowedRegex: a}
  priorityClasses: *classes
  runtimeClasses: *classes
  gatewayOptions: {allowedClasses: *classes}
  rules: [{enforce: {workloads: {schedulers: [{exact: [a]}]}}}]`))
	if len(findings) != 21 {
		t.Errorf("got %d warnings, expected 21: %v", len(findings), findings)
	}
	fieldPattern := regexp.MustCompile(`spec\.[\w.\[\]]+`)
	for _, finding := range findings {
		replacement := fieldPattern.FindString(finding.Message)
		// The reference lists the fields of a class policy only once.
		if replacement == "" || !strings.Contains(string(reference), "`"+strings.TrimSuffix(replacement, ".matchLabels")+"`") {
			t.Errorf("%q names no field of the API reference", finding)
		}
	}
}
