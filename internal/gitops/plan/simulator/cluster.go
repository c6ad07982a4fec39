// Package simulator is an in-memory cluster with the operator installed. It evaluates each write with the operator's admission
// rules and reconciles with the operator's decision packages, and itself implements only the behaviour of Kubernetes.
// It is deterministic, and the cost of a write is proportional to the number of objects that it affects.
package simulator

import (
	"context"
	"runtime"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/workqueue"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/gitops/plan/apischema"
	"github.com/capstan-gitops/capstan/internal/gitops/plan/simulator/replicationsim"
	"github.com/capstan-gitops/capstan/internal/kube/builtin"
	"github.com/capstan-gitops/capstan/internal/kube/groupkind"
	"github.com/capstan-gitops/capstan/internal/kube/objectkey"
	"github.com/capstan-gitops/capstan/internal/operator/admission"
	"github.com/capstan-gitops/capstan/internal/operator/registry"
	"github.com/capstan-gitops/capstan/internal/operator/replication"
	"github.com/capstan-gitops/capstan/internal/operator/tenant"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

// Key identifies an object.
type Key = objectkey.Key

// A Cluster holds objects. It is not safe for concurrent writes.
type Cluster struct {
	// View has the objects that the operator caches. Callers must not modify it.
	View *view.View

	catalog        *apischema.Catalog
	mayExist       func(Key) bool
	ruleTable      admission.Table
	sources        map[schema.GroupKind]view.Source
	now            time.Time
	versionCounter int

	records            map[Key]*record
	recordsByNamespace map[string]sets.Set[*record]
	podsByWorkload     map[Key][]*record
	// currentTemplates has the template of each workload's running pods.
	currentTemplates map[Key]*corev1.PodTemplateSpec
	autoscalers      map[Key]*Autoscaler
	// unmanagedView has the ResourceQuotas and LimitRanges that the operator did not generate.
	unmanagedView  *view.View
	defaultClasses map[schema.GroupKind]string
	placeholders   sets.Set[Key]
	lookupMisses   *[]Key // if not nil, receives the key of each View lookup that misses

	ledgers ledgerState
	dirty   dirtySet
	// namespaceErrors has the error of the last reconcile of each namespace.
	namespaceErrors map[string]error
	// convergenceFailures has the messages for ListConvergenceFailures.
	convergenceFailures sets.Set[string]

	replications replicationsim.Simulation
	// replicatedPodDenials has the denials of the pods of replicated workloads.
	replicatedPodDenials map[replication.ID]map[Key][]string
}

// New returns an empty cluster whose operator runs with settings. mayExist reports whether an object that the simulated
// cluster lacks could exist in the real one.
func New(catalog *apischema.Catalog, settings view.Settings, now time.Time, mayExist func(Key) bool) *Cluster {
	c := &Cluster{
		View:                 view.New(settings),
		catalog:              catalog,
		mayExist:             mayExist,
		ruleTable:            registry.NewAdmissionTable(),
		sources:              map[schema.GroupKind]view.Source{},
		now:                  now,
		records:              map[Key]*record{},
		recordsByNamespace:   map[string]sets.Set[*record]{},
		podsByWorkload:       map[Key][]*record{},
		currentTemplates:     map[Key]*corev1.PodTemplateSpec{},
		autoscalers:          map[Key]*Autoscaler{},
		unmanagedView:        view.New(settings, view.ResourceQuotas, tenant.LimitRanges),
		defaultClasses:       map[schema.GroupKind]string{},
		placeholders:         sets.New[Key](),
		ledgers:              newLedgerState(),
		dirty:                newDirtySet(),
		namespaceErrors:      map[string]error{},
		convergenceFailures:  sets.New[string](),
		replicatedPodDenials: map[replication.ID]map[Key][]string{},
	}
	c.View.KindResolver = c.resolveKind
	for _, source := range registry.Sources() {
		if !source.Describe().IsOnDemand {
			c.attachSource(source)
		}
	}
	return c
}

// attachSource adds the kind of source to the View, with the objects that are already stored, unless the View has it.
func (c *Cluster) attachSource(source view.Source) {
	kind := source.Describe().GVK.GroupKind()
	if c.sources[kind] != nil {
		return
	}
	c.sources[kind] = source
	c.View.AttachIndexer(source, c.newIndexer(source))
	for key, r := range c.records {
		if key.GroupKind() == kind {
			c.addToView(source, r)
		}
	}
}

// InstallOperator adds the objects of a new cluster in which the operator has been installed.
func (c *Cluster) InstallOperator() {
	for _, name := range append(c.View.Settings.SystemNamespaces(), metav1.NamespaceDefault) {
		c.AddNamespace(name)
	}
	for _, class := range builtin.ListSystemPriorityClasses() {
		c.addIfAbsent(class, priorityClassKind)
	}
	shipped := apischema.ReadShippedObject("operator/configuration.yaml")
	shipped.SetName(c.View.Settings.Configuration)
	config, _ := c.getKind(view.Configurations.GVK.GroupKind()).Decode(shipped) // The sandbox installs the same file.
	c.storeRecord(newRecord(config))
}

// AddNamespace creates a namespace without admission, unless it exists.
func (c *Cluster) AddNamespace(name string) {
	c.addIfAbsent(&corev1.Namespace{Name: name, Labels: map[string]string{corev1.LabelMetadataName: name}}, groupkind.Namespace)
}

// Has reports whether an object exists.
func (c *Cluster) Has(key Key) bool {
	if c.IsOperatorKind(key) {
		return c.Get(key) != nil
	}
	return c.records[key] != nil
}

// IsOperatorKind reports whether the operator writes to objects of key's kind.
func (c *Cluster) IsOperatorKind(key Key) bool {
	return key.GroupKind() == groupkind.Namespace || key.Group == v1beta2.GroupVersion.Group && c.sources[key.GroupKind()] != nil
}

// Get returns an object for which IsOperatorKind is true, or nil. It returns the same pointer until the object changes.
func (c *Cluster) Get(key Key) view.Object {
	if !c.IsOperatorKind(key) {
		return nil
	}
	obj, _ := c.View.Lookup(c.sources[key.GroupKind()], key.Namespace, key.Name)
	return obj
}

// ListObjects returns the objects of a built-in kind as Go type T, in unspecified order.
func ListObjects[T any](c *Cluster, kind schema.GroupKind) []*T {
	var objects []*T
	for key, r := range c.records {
		if key.GroupKind() == kind {
			objects = append(objects, decodeRecord[T](r))
		}
	}
	return objects
}

// getCurrentJSON returns the JSON of r, including the operator's writes.
func (c *Cluster) getCurrentJSON(r *record) []byte {
	obj := c.Get(r.key)
	if obj == nil {
		return r.json
	}
	encoded, _ := json.Marshal(obj) // Wire types always encode.
	return encoded
}

// findRecord returns the record of an object that exists, or nil.
func (c *Cluster) findRecord(key Key) *record {
	if !c.Has(key) {
		return nil
	}
	return c.records[key]
}

// NewKey returns the key of an object of the kind source.
func NewKey(source view.Source, namespace, name string) Key {
	return objectkey.New(source.Describe().GVK.GroupKind(), namespace, name)
}

func newNamespaceKey(name string) Key { return objectkey.New(groupkind.Namespace, "", name) }

// RunInParallel calls work with each index below n, on all cores.
func RunInParallel(n int, work func(int)) {
	workqueue.ParallelizeUntil(context.Background(), runtime.GOMAXPROCS(0), n, work, workqueue.WithChunkSize(16))
}
