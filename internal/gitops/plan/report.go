package plan

import (
	"errors"
	"fmt"

	enginehealth "github.com/argoproj/argo-cd/gitops-engine/v3/pkg/health"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/capstan-gitops/capstan/internal/kube/manifest"
	"github.com/capstan-gitops/capstan/internal/kube/message"
	"github.com/capstan-gitops/capstan/internal/kube/objectkey"
	"github.com/capstan-gitops/capstan/internal/kube/resourcequota"
)

// Report is the result of Run. Its JSON encoding is the output of `capstan plan -o json`.
// Each Cluster field in it names a destination, and is empty if the input has no Application.
type Report struct {
	Findings    []Finding `json:"findings"`
	Assumptions []string  `json:"assumptions"`
	Tenants     []Tenant  `json:"tenants"`
	Pools       []Pool    `json:"pools"`
	Quotas      []Quota   `json:"quotas"`
	// Objects are the objects of the commit, in sync order.
	Objects []Object `json:"objects"`
	// Clusters are the names of the destinations.
	Clusters     []string      `json:"clusters,omitempty"`
	Applications []Application `json:"applications,omitempty"`
	// NotRendered lists the sources whose objects are unknown, and so were not checked.
	NotRendered []NotRendered `json:"notRendered,omitempty"`
	// Changes is nil if the input has neither a valid Base nor Live.
	Changes *Changes `json:"changes,omitempty"`
}

// Severity classifies a Finding.
type Severity string

// The severities. Only an Error fails the plan.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
	Unknown Severity = "unknown"
)

var severities = []Severity{Error, Warning, Unknown}

// A Finding is an error, a warning or an open question. Key is nil if it does not concern a single object.
type Finding struct {
	Severity Severity `json:"severity"`
	*objectkey.Key
	manifest.Position
	Message string `json:"message"`
	Origin
	// InBase is set if the plan of the base has the same finding.
	InBase bool `json:"inBase,omitempty"`
	// isSummary is set if the finding concerns many objects, of which Key is the first.
	isSummary bool
}

// Origin is the Application that declares an object. It is empty for a plain manifest, except for Cluster.
type Origin struct {
	Cluster     string `json:"cluster,omitempty"`
	Application string `json:"application,omitempty"`
	// ValuesFiles are the files that provided the values of this instance of a template.
	ValuesFiles []string `json:"valuesFiles,omitempty"`
}

// Application is the prediction for one Argo CD Application.
type Application struct {
	Name    string `json:"name"`
	Cluster string `json:"cluster"`
	// User is the identity that applies its objects.
	User        string `json:"user"`
	ObjectCount int    `json:"objectCount"`
	// Health is the worst health that is predicted for one of its objects. It is Unknown if a source was not rendered,
	// or if the AppProject denies the Application.
	Health enginehealth.HealthStatusCode `json:"health"`
}

// NotRendered is a source that may be valid, but that the plan could not render.
type NotRendered struct {
	// Key identifies the object that refers to the source, such as an Application.
	objectkey.Key
	manifest.Position
	Reason string `json:"reason"`
	// InBase is set if the base has the same manifest, and did not render it for the same reason.
	InBase bool `json:"inBase,omitempty"`
}

// Health is the predicted Argo CD health. It is empty for a kind without a health check.
type Health struct {
	Health  enginehealth.HealthStatusCode `json:"health,omitempty"`
	Message string                        `json:"message,omitempty"`
}

// Object is the prediction for one manifest.
type Object struct {
	objectkey.Key
	manifest.Position
	Wave string `json:"wave"`
	// Denied is set if validation or admission rejects the manifest.
	Denied bool `json:"refused,omitempty"`
	Origin
	Health
}

// Tenant is a Tenant and its namespaces after the sync.
type Tenant struct {
	Cluster string `json:"cluster,omitempty"`
	Name    string `json:"name"`
	Health
	Namespaces     []string `json:"namespaces"`
	NamespaceQuota *int32   `json:"namespaceQuota,omitempty"`
}

// Pool is a ResourcePool and the claims whose spec.pool names it.
type Pool struct {
	Cluster string `json:"cluster,omitempty"`
	Name    string `json:"name"`
	Health
	Resources []PoolResource `json:"resources"`
	Claims    []Claim        `json:"claims"`
}

// PoolResource is the allocation of one resource of a pool.
type PoolResource struct {
	Resource string            `json:"resource"`
	Limit    resource.Quantity `json:"limit"`
	Granted  resource.Quantity `json:"granted"`
	Free     resource.Quantity `json:"free"`
	Waiting  resource.Quantity `json:"waiting"`
}

// Claim is the request and the grant of a ResourcePoolClaim.
type Claim struct {
	Namespace string              `json:"namespace"`
	Name      string              `json:"name"`
	Requested corev1.ResourceList `json:"asked"`
	Granted   corev1.ResourceList `json:"granted,omitempty"`
}

// Quota is the usage of a quota. If Key identifies a Tenant, Field is the path of the field that sets the limit.
type Quota struct {
	Cluster string `json:"cluster,omitempty"`
	objectkey.Key
	Field string                `json:"field,omitempty"`
	Usage []resourcequota.Usage `json:"usage"`
}

// ListFindings returns the findings with the given severity.
func (r *Report) ListFindings(severity Severity) []Finding {
	return filter(r.Findings, func(finding Finding) bool { return finding.Severity == severity })
}

// Count returns the number of findings with the given severity.
func (r *Report) Count(severity Severity) int {
	return len(r.ListFindings(severity))
}

// Summary counts the findings and the sources that were not rendered, as in "1 error, 0 warnings, 2 unknown".
func (r *Report) Summary() string {
	summary := fmt.Sprintf("%s, %s, %d unknown",
		message.FormatCount(r.Count(Error), "error"), message.FormatCount(r.Count(Warning), "warning"), r.Count(Unknown))
	if len(r.NotRendered) > 0 {
		summary += ", " + message.FormatCount(len(r.NotRendered), "source") + " not rendered"
	}
	return summary
}

// Err returns an error if a finding has the severity Error.
func (r *Report) Err() error {
	if errorCount := r.Count(Error); errorCount > 0 {
		return errors.New("the plan has " + message.FormatCount(errorCount, "error"))
	}
	return nil
}

// truncateNames joins the first 8 names and counts the rest.
func truncateNames(names []string) string {
	return message.Join(names, ", ", 8)
}
