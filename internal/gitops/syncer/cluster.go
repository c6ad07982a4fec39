package syncer

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
)

const (
	requestTimeout = time.Minute
	// parallelism bounds the requests that one sync has in flight.
	parallelism = 16
)

var errUnknownKind = errors.New("the cluster does not serve this kind")

// clusterError wraps an error that is caused by the cluster, not by the commit.
type clusterError struct{ error }

func (e clusterError) Unwrap() error { return e.error }

// cluster is the API client of one sync.
type cluster struct {
	owner       owner
	config      *rest.Config
	client      dynamic.Interface // with requestTimeout
	watchClient dynamic.Interface
	discovery   rest.Interface
	// served caches discovery. controller-runtime's dynamic REST mapper is not used, because it takes no context and
	// starts by downloading every group.
	served map[schema.GroupVersion][]metav1.APIResource

	// mayHaveWritten is set when a write is sent, since one that is canceled may still be persisted.
	mayHaveWritten atomic.Bool
	warnings       warningFilter
}

// writeDetector is a transport that sets detected before each request that can change the cluster.
type writeDetector struct {
	next     http.RoundTripper
	detected *atomic.Bool
}

// RoundTrip implements http.RoundTripper.
func (d writeDetector) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Method != http.MethodGet && !request.URL.Query().Has("dryRun") {
		d.detected.Store(true)
	}
	return d.next.RoundTrip(request)
}

func newCluster(config *rest.Config, owner owner) (*cluster, error) {
	c := &cluster{owner: owner, config: rest.CopyConfig(config), served: map[schema.GroupVersion][]metav1.APIResource{}}
	c.config.QPS = -1 // API Priority and Fairness limits the request rate.
	c.config.DisableCompression = true
	c.config.Timeout = 0
	c.config.Wrap(func(next http.RoundTripper) http.RoundTripper { return writeDetector{next, &c.mayHaveWritten} })
	if config.WarningHandler != nil {
		c.warnings.next = config.WarningHandler
		c.config.WarningHandler = &c.warnings
	}

	var err error
	c.watchClient, err = dynamic.NewForConfig(c.config)
	if err != nil {
		return nil, err
	}
	c.config.Timeout = requestTimeout
	c.client, err = dynamic.NewForConfig(c.config)
	if err != nil {
		return nil, err
	}
	client, err := discovery.NewDiscoveryClientForConfig(c.config)
	if err != nil {
		return nil, err
	}
	c.discovery = client.RESTClient()
	return c, nil
}

// apiKind is a kind as the API server serves it.
type apiKind struct {
	schema.GroupVersionKind
	resource   string
	namespaced bool
}

func (k apiKind) newResourceClient(client dynamic.Interface, namespace string) dynamic.ResourceInterface {
	return client.Resource(k.GroupVersion().WithResource(k.resource)).Namespace(namespace)
}

// findKind returns the resource and scope of gvk. A miss is not cached, because its CRD may be created at any time.
func (c *cluster) findKind(ctx context.Context, gvk schema.GroupVersionKind) (apiKind, error) {
	version := gvk.GroupVersion()
	if len(validation.IsDNS1123Subdomain(strings.TrimSuffix(gvk.Version+"."+gvk.Group, "."))) > 0 {
		return apiKind{}, fmt.Errorf("%s of %q: %w", gvk.Kind, version, errUnknownKind) // The group or version is not safe in a URL.
	}
	matches := func(r metav1.APIResource) bool { return r.Kind == gvk.Kind && !strings.Contains(r.Name, "/") }
	if !slices.ContainsFunc(c.served[version], matches) {
		var list metav1.APIResourceList
		root := "/apis"
		if gvk.Group == "" {
			root = "/api"
		}
		if err := c.readDiscovery(ctx, &list, root, gvk.Group, gvk.Version); err != nil {
			return apiKind{}, err
		}
		c.served[version] = list.APIResources
	}
	i := slices.IndexFunc(c.served[version], matches)
	if i < 0 {
		return apiKind{}, fmt.Errorf("%s of %s: %w", gvk.Kind, version, errUnknownKind)
	}
	return apiKind{gvk, c.served[version][i].Name, c.served[version][i].Namespaced}, nil
}

// findAnyVersion returns the first served version of kind, in order of preference.
func (c *cluster) findAnyVersion(ctx context.Context, kind schema.GroupKind) (apiKind, error) {
	if kind.Group == "" {
		return c.findKind(ctx, kind.WithVersion("v1"))
	}
	var group metav1.APIGroup
	if err := c.readDiscovery(ctx, &group, "/apis", kind.Group); err != nil {
		return apiKind{}, err
	}
	for _, version := range group.Versions {
		if found, err := c.findKind(ctx, kind.WithVersion(version.Version)); !errors.Is(err, errUnknownKind) {
			return found, err
		}
	}
	return apiKind{}, errUnknownKind
}

// readDiscovery decodes the discovery document at path. If there is none, into is unchanged.
func (c *cluster) readDiscovery(ctx context.Context, into any, path ...string) error {
	data, err := c.discovery.Get().AbsPath(path...).DoRaw(ctx)
	if err == nil {
		err = json.Unmarshal(data, into)
	}
	if err != nil && !apierrors.IsNotFound(err) {
		return clusterError{fmt.Errorf("discover kinds: %w", err)}
	}
	return nil
}

// resetDiscoveryCache clears c.served, because kinds can be removed.
func (c *cluster) resetDiscoveryCache() {
	clear(c.served)
}
