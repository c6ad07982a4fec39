package replications

import (
	"errors"
	"fmt"
	"net/http"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/transport"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/operator/condition"
	"github.com/capstan-gitops/capstan/internal/operator/replication"
)

// An impersonatedClient sends requests as one ServiceAccount.
type impersonatedClient struct {
	name           v1beta2.ServiceAccountReference
	isOperator     bool
	dynamicClient  dynamic.Interface
	metadataClient metadata.Interface
}

// newClient returns a client that impersonates name over the operator's connection. It sends id as an extra field of the
// user, which the webhook reads and the audit log records.
func (c *controller) newClient(name v1beta2.ServiceAccountReference, id replication.ID) (*impersonatedClient, error) {
	client := &impersonatedClient{name: name, isOperator: name == replication.GetOperatorServiceAccount(c.View)}
	httpClient := c.GetHTTPClient()
	if !client.isOperator {
		httpClient = &http.Client{Transport: transport.NewImpersonatingRoundTripper(transport.ImpersonationConfig{
			UserName: serviceaccount.MakeUsername(name.Namespace, name.Name),
			Extra:    map[string][]string{v1beta2.ExtraReplication: {id.String()}},
		}, httpClient.Transport)}
	}
	config := rest.CopyConfig(c.GetConfig())
	// client-go logs warnings, which can quote a Secret's data.
	config.WarningHandler = nil
	config.WarningHandlerWithContext = rest.NoWarnings{}
	var err error
	client.dynamicClient, err = dynamic.NewForConfigAndClient(config, httpClient)
	if err != nil {
		return nil, err
	}
	client.metadataClient, err = metadata.NewForConfigAndClient(config, httpClient)
	return client, err
}

// The verbs that reading sources, managing copies and watching triggers require.
const (
	readVerbs  = "get and list"
	writeVerbs = "get, list, create, patch and delete"
	watchVerbs = "list and watch"
)

// translateError assigns a severity to an error of the API server, and adds the remedy. If sensitive is true, it removes the
// parts that can quote a Secret.
func (c *impersonatedClient) translateError(err error, resource schema.GroupResource, verbs string, sensitive bool) error {
	text := err.Error()
	switch {
	case apierrors.IsForbidden(err) && strings.Contains(text, "cannot impersonate"):
		return fmt.Errorf("the operator may not act as ServiceAccount %s/%s: install its ClusterRole capstan-impersonation",
			c.name.Namespace, c.name.Name)
	case isRBACDenial(err) && c.isOperator:
		if verbs != watchVerbs {
			verbs = "watch, " + verbs
		}
		return replication.NewRetryableError("the operator needs %s on %s: "+
			"grant that in a ClusterRole labelled capstan.dev/aggregate-to-operator=true, or set spec.serviceAccount",
			verbs, resource)
	case isRBACDenial(err):
		return replication.NewRetryableError("ServiceAccount %s/%s needs %s on %s: bind it to a role that grants that",
			c.name.Namespace, c.name.Name, verbs, resource)
	case sensitive:
		text = redactError(err)
	}
	switch {
	case isSchemaViolation(err):
		return errors.New(text)
	case condition.IsTransient(err):
		return condition.NewWaitingError("%s", text)
	case apierrors.IsForbidden(err), apierrors.IsNotFound(err):
		return replication.NewRetryableError("%s", text)
	}
	return errors.New(text)
}

// isRBACDenial distinguishes a denial by RBAC from one by admission. Only the API server's message differs.
func isRBACDenial(err error) bool {
	text := err.Error()
	return apierrors.IsForbidden(err) && strings.Contains(text, "is forbidden: User ") && strings.Contains(text, " in API group ")
}

// isSchemaViolation reports whether an apply failed because the manifest violates the schema. The status code is 500, as for a
// transient error.
func isSchemaViolation(err error) bool { return strings.Contains(err.Error(), "typed patch object") }

// redactError returns the message of err without the parts that can quote the object.
func redactError(err error) string {
	status, isStatusError := errors.AsType[*apierrors.StatusError](err)
	if !isStatusError || apierrors.IsForbidden(err) && strings.Contains(err.Error(), "is forbidden: exceeded quota: ") {
		return err.Error()
	}
	text := fmt.Sprintf("the API server answered %d %s", status.ErrStatus.Code, http.StatusText(int(status.ErrStatus.Code)))
	if webhook, _, denied := strings.Cut(err.Error(), " denied the request"); denied && strings.HasPrefix(webhook, "admission webhook ") {
		text = webhook + " denied the request"
	} else if isSchemaViolation(err) {
		text = "a field is unknown, or has a value of the wrong type"
	} else if details := status.ErrStatus.Details; apierrors.IsInvalid(err) && details != nil && len(details.Causes) > 0 {
		// A map key can be sensitive too.
		field, _, _ := strings.Cut(details.Causes[0].Field, "[")
		text = field + " is invalid"
	}
	return text + " (the rest is withheld because it may quote a Secret)"
}
