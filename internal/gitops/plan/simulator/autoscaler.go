package simulator

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"

	"github.com/capstan-gitops/capstan/internal/kube/objectkey"
	"github.com/capstan-gitops/capstan/internal/kube/podcontroller"
)

// The kinds that keep a workload at or above a minimum number of replicas.
var (
	horizontalAutoscalerKind = schema.GroupKind{Group: autoscalingv1.GroupName, Kind: "HorizontalPodAutoscaler"}
	scaledObjectKind         = schema.GroupKind{Group: "keda.sh", Kind: "ScaledObject"}
)

// An Autoscaler is a HorizontalPodAutoscaler or a ScaledObject of KEDA. Only its minimum is simulated, since load decides the rest.
type Autoscaler struct {
	Key, Target Key
	minReplicas int64
	// Denials are those of the last attempt to scale Target to the minimum.
	Denials []string
}

// recordAutoscaler adds r to c.autoscalers if it is an autoscaler.
func (c *Cluster) recordAutoscaler(r *record) {
	kind := r.key.GroupKind()
	if kind != horizontalAutoscalerKind && kind != scaledObjectKind {
		return
	}
	spec := decodeRecord[struct {
		Spec struct {
			ScaleTargetRef   autoscalingv1.CrossVersionObjectReference `json:"scaleTargetRef"`
			MinReplicas      *int32                                    `json:"minReplicas"`
			MinReplicaCount  int32                                     `json:"minReplicaCount"`
			IdleReplicaCount *int32                                    `json:"idleReplicaCount"`
		} `json:"spec"`
	}](r).Spec
	target := spec.ScaleTargetRef
	minReplicas := ptr.Deref(spec.MinReplicas, 1)
	if kind == scaledObjectKind {
		target.APIVersion = cmp.Or(target.APIVersion, appsv1.SchemeGroupVersion.String())
		target.Kind = cmp.Or(target.Kind, podcontroller.DeploymentKind.Kind)
		minReplicas = ptr.Deref(spec.IdleReplicaCount, spec.MinReplicaCount)
	}
	c.autoscalers[r.key] = &Autoscaler{
		Key:         r.key,
		Target:      objectkey.New(schema.FromAPIVersionAndKind(target.APIVersion, target.Kind).GroupKind(), r.key.Namespace, target.Name),
		minReplicas: int64(minReplicas),
	}
}

// ListAutoscalers returns the autoscalers, sorted by key.
func (c *Cluster) ListAutoscalers() []*Autoscaler {
	return slices.SortedFunc(maps.Values(c.autoscalers), func(a, b *Autoscaler) int { return a.Key.Compare(b.Key) })
}

// reconcileAutoscalers scales each workload that is below the minimum of its autoscaler.
func (c *Cluster) reconcileAutoscalers() {
	for _, autoscaler := range c.ListAutoscalers() {
		autoscaler.Denials = nil
		if c.countPods(autoscaler.Target) >= autoscaler.minReplicas {
			continue
		}
		w := c.loadWorkload(c.records[autoscaler.Target])
		// A HorizontalPodAutoscaler leaves a workload that is scaled to 0 alone.
		if w == nil || w.Replicas == 0 && autoscaler.Key.GroupKind() == horizontalAutoscalerKind {
			continue
		}
		w.Replicas = autoscaler.minReplicas
		c.evaluateControllerRequests(w)
		prefix := fmt.Sprintf("%s cannot reach the minimum of %d replicas", autoscaler.Target, autoscaler.minReplicas)
		autoscaler.Denials = appendWithPrefix(nil, prefix, c.rollOutWorkload(w).Denials)
		c.reconcilePools() // The status of a claim depends on the usage.
	}
}
