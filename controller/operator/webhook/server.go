// Package webhook serves admission requests from the rule table, and reconciles the webhook configurations.
package webhook

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/go-logr/logr"
	admissionv1 "k8s.io/api/admission/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
	review "sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/capstan-gitops/capstan/controller/operator/cluster"
	"github.com/capstan-gitops/capstan/internal/kube/accessreview"
	"github.com/capstan-gitops/capstan/internal/operator/admission"
	"github.com/capstan-gitops/capstan/internal/operator/admission/webhookconfig"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

// +kubebuilder:rbac:groups=authorization.k8s.io,resources=subjectaccessreviews,verbs=create

// Timeout is how long the API server waits for a response.
const Timeout = 10 * time.Second

// evaluationTimeout makes a slow request fail with a response. After its own timeout, the API server would print the token.
const evaluationTimeout = Timeout - time.Second

// retryDelays are the delays before each re-evaluation of a request that has a retryable denial.
var retryDelays = []time.Duration{10 * time.Millisecond, 40 * time.Millisecond, 100 * time.Millisecond, 350 * time.Millisecond}

// A Gate is the last validation of a request that every rule has allowed. Unlike a rule it may perform I/O, so it can reserve
// capacity. An AlreadyExists error is returned to the caller unchanged.
type Gate func(context.Context, *admission.Request) ([]admission.Finding, error)

// A Server evaluates admission requests.
type Server struct {
	cluster     *cluster.Cluster
	table       admission.Table
	gates       []Gate
	counters    *findingCounters
	cacheSynced chan struct{}
}

// SetupServer adds the table to the manager's webhook server. requireClientCertificate needs a server that verifies them.
func SetupServer(c *cluster.Cluster, table admission.Table, requireClientCertificate bool) (*Server, error) {
	s := &Server{cluster: c, table: table, counters: newFindingCounters(c.View), cacheSynced: make(chan struct{})}
	kinds := map[admission.Phase]view.Source{
		admission.Mutating:   mutatingConfigurations.Kind,
		admission.Validating: validatingConfigurations.Kind,
	}
	for phase, kind := range kinds {
		auth := newAuthenticator(clusterStore{c, kind}, requireClientCertificate)
		if err := c.Add(cluster.NonLeaderRunnable(auth.runRotations)); err != nil {
			return nil, err
		}
		for _, inTenant := range []bool{false, true} {
			authenticated := auth.wrapHandler(&review.Webhook{Handler: handler{s, phase, inTenant}, LogConstructor: keepLogger})
			c.GetWebhookServer().Register(buildPath(phase, inTenant)+"/{"+tokenPathValue+"}", authenticated)
			c.GetWebhookServer().Register(buildPath(phase, inTenant), authenticated) // the empty token
		}
	}
	markCacheSynced := func(context.Context) error {
		close(s.cacheSynced)
		return nil
	}
	return s, errors.Join(
		metrics.Registry.Register(s.counters),
		c.Add(cluster.NonLeaderRunnable(markCacheSynced)),
		c.AddReadyzCheck("caches", s.checkCacheSynced),
		c.AddReadyzCheck("webhook", c.GetWebhookServer().StartedChecker()),
	)
}

// keepLogger replaces the default constructor, which encodes the attributes of every request although few are logged.
func keepLogger(logger logr.Logger, _ *review.Request) logr.Logger { return logger }

// buildPath returns the URL path of a webhook, without the token. It encodes whether the API server saw the tenant label on the
// namespace, because the cache may not have that label yet.
func buildPath(phase admission.Phase, inTenant bool) string {
	if inTenant {
		return "/" + string(phase) + "/" + webhookconfig.TenantEntryName
	}
	return "/" + string(phase)
}

// AddGate adds a gate, which runs after those added before it. Call it before the manager starts.
func (s *Server) AddGate(gate Gate) { s.gates = append(s.gates, gate) }

func (s *Server) checkCacheSynced(*http.Request) error {
	select {
	case <-s.cacheSynced:
		return nil
	default:
		return errors.New("the informer caches have not synced")
	}
}

type handler struct {
	*Server
	phase    admission.Phase
	inTenant bool
}

// Handle implements review.Handler.
func (h handler) Handle(ctx context.Context, request review.Request) review.Response {
	if isProbe(h.cluster.View, h.phase, request.AdmissionRequest) {
		return review.Denied(probeDenialMessage)
	}
	ctx, cancel := context.WithTimeout(ctx, evaluationTimeout)
	defer cancel()
	response, err := h.buildResponse(ctx, request.AdmissionRequest)
	if statusErr, ok := errors.AsType[*apierrors.StatusError](err); ok && apierrors.IsAlreadyExists(err) {
		return review.Response{Result: &statusErr.ErrStatus}
	}
	if err != nil {
		review.DefaultLogConstructor(log.FromContext(ctx), &request).Error(err, "Could not evaluate an admission request")
		return review.Errored(http.StatusInternalServerError, err)
	}
	return response
}

func (h handler) buildResponse(ctx context.Context, raw admissionv1.AdmissionRequest) (review.Response, error) {
	r, findings, err := h.evaluateRules(ctx, raw)
	if err != nil {
		return review.Response{}, err
	}
	if h.phase == admission.Validating {
		findings, err = h.runGates(ctx, r, findings)
		if err != nil {
			return review.Response{}, err
		}
	}
	h.recordEvents(r, findings)
	h.counters.countFindings(r, findings)

	response := review.Allowed("")
	if denials := admission.FilterBySeverity(admission.Denial, findings); len(denials) > 0 {
		response = review.Denied(admission.Summarize(denials))
	} else {
		response.Patches = createPatch(raw.Object.Raw, r.Object.Raw)
	}
	for _, warning := range admission.FilterBySeverity(admission.Warning, findings) {
		response.Warnings = append(response.Warnings, warning.String())
	}
	return response, nil
}

// evaluateRules evaluates the table, and repeats that after each of retryDelays while a finding is retryable.
func (h handler) evaluateRules(ctx context.Context, raw admissionv1.AdmissionRequest) (*admission.Request, []admission.Finding, error) {
	select {
	case <-h.cacheSynced:
	case <-ctx.Done():
		return nil, nil, h.checkCacheSynced(nil)
	}
	for delays := retryDelays; ; delays = delays[1:] {
		r, err := h.buildRequest(ctx, raw)
		if err != nil {
			return nil, nil, err
		}
		findings, err := h.table.Evaluate(h.phase, r)
		if err != nil {
			return nil, nil, err
		}
		findings, err = h.filterAuthorized(ctx, r, findings)
		if err != nil {
			return nil, nil, err
		}
		if len(delays) == 0 || !slices.ContainsFunc(findings, func(f admission.Finding) bool { return f.Retryable }) {
			return r, findings, nil
		}
		select {
		case <-time.After(delays[0]):
		case <-ctx.Done():
			return r, findings, nil
		}
	}
}

// buildRequest waits for a namespace or Tenant that exists on the API server but is not cached yet. Otherwise the first
// request in a new namespace would match no rule.
func (h handler) buildRequest(ctx context.Context, raw admissionv1.AdmissionRequest) (*admission.Request, error) {
	r := admission.NewRequest(h.cluster.View, raw)
	if r.IsNamespaced() && (r.NamespaceObject == nil || h.inTenant && r.TenantName() == "") {
		if err := h.waitForObject(ctx, view.Namespaces, raw.Namespace); err != nil {
			return nil, err
		}
		r = admission.NewRequest(h.cluster.View, raw)
	}
	if r.TenantName() != "" && r.Tenant == nil {
		if err := h.waitForObject(ctx, view.Tenants, r.TenantName()); err != nil {
			return nil, err
		}
		r = admission.NewRequest(h.cluster.View, raw)
	}
	r.Time = time.Now()
	return r, nil
}

func (h handler) waitForObject(ctx context.Context, kind view.Source, name string) error {
	obj := kind.New()
	if err := h.cluster.Client.Get(ctx, client.ObjectKey{Name: name}, obj); err != nil {
		return client.IgnoreNotFound(err)
	}
	if !h.cluster.WaitForCache(ctx, kind, obj) {
		return fmt.Errorf("%s %q is not in the operator's cache yet: retry the request", kind.Describe().GVK.Kind, name)
	}
	return nil
}

// filterAuthorized removes the denials whose AccessReview RBAC allows for the caller.
func (h handler) filterAuthorized(ctx context.Context, r *admission.Request, findings []admission.Finding) ([]admission.Finding, error) {
	var remaining []admission.Finding
	for _, f := range findings {
		if f.AccessReview != nil {
			allowed, err := h.reviewAccess(ctx, r, *f.AccessReview, f.AlternativeVerb)
			if err != nil {
				return nil, err
			}
			if allowed {
				continue
			}
		}
		remaining = append(remaining, f)
	}
	return remaining, nil
}

// reviewAccess reports whether the caller of r has access, with its own verb or with alternativeVerb, which is optional.
func (h handler) reviewAccess(
	ctx context.Context, r *admission.Request, access authorizationv1.ResourceAttributes, alternativeVerb string,
) (bool, error) {
	accessReview := accessreview.New(r.UserInfo)
	accessReview.Spec.ResourceAttributes = &access
	if err := h.cluster.Client.Create(ctx, accessReview); err != nil {
		return false, fmt.Errorf("create SubjectAccessReview: %w", err)
	}
	if accessReview.Status.Allowed || alternativeVerb == "" {
		return accessReview.Status.Allowed, nil
	}
	access.Verb = alternativeVerb
	return h.reviewAccess(ctx, r, access, "")
}

// runGates stops at the first denial, so that nothing is reserved for a denied request.
func (h handler) runGates(ctx context.Context, r *admission.Request, findings []admission.Finding) ([]admission.Finding, error) {
	for _, gate := range h.gates {
		if admission.IsDenied(findings) {
			break
		}
		gateFindings, err := gate(ctx, r)
		if err != nil {
			return nil, err
		}
		findings = append(findings, gateFindings...)
	}
	return findings, nil
}
