package simulator

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	authenticationv1 "k8s.io/api/authentication/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/gitops/plan/apischema"
	"github.com/capstan-gitops/capstan/internal/gitops/plan/simulator/replicationsim"
	"github.com/capstan-gitops/capstan/internal/kube/objectkey"
	"github.com/capstan-gitops/capstan/internal/kube/podcontroller"
	"github.com/capstan-gitops/capstan/internal/operator/replication"
)

// A ReplicationResult has the details of a replication's last reconcile that its status omits.
type ReplicationResult struct {
	// Missing are the dependencies and named sources that do not exist. Blocked is true if they cause all of its errors.
	Missing []Key
	Blocked bool
	// EmptyQueries are the selectors that match no source.
	EmptyQueries []replication.Query
	// Denials are the denials of the Pods that its copies would create.
	Denials []string
}

// GetReplicationResult returns the result of the last reconcile of r.
func (c *Cluster) GetReplicationResult(r *replication.Replication) ReplicationResult {
	var result ReplicationResult
	for _, dependency := range r.Spec.DependsOn {
		if key := NewKey(r.ID.Kind(), r.ID.Namespace, dependency.Name); !c.Has(key) {
			result.Missing = append(result.Missing, key)
			result.Blocked = true
		}
	}
	last := c.replications.Results[r.ID]
	if last == nil || result.Blocked {
		return result
	}
	for _, query := range last.EmptyQueries {
		if query.Name == "" {
			result.EmptyQueries = append(result.EmptyQueries, query)
		} else {
			result.Missing = append(result.Missing, objectkey.New(query.Kind.GroupKind(), query.Namespace, query.Name))
		}
	}
	hasOtherCause := func(err *replication.PlanError) bool { return !errors.Is(err, replication.ErrSourceMissing) }
	result.Blocked = len(last.Errors) > 0 && !slices.ContainsFunc(last.Errors, hasOtherCause)
	for key, denials := range c.replicatedPodDenials[r.ID] {
		if c.Has(key) {
			result.Denials = append(result.Denials, "its copy "+key.String()+": "+strings.Join(denials, "; "))
		}
	}
	slices.Sort(result.Denials)
	return result
}

// reconcileReplications reconciles all replications, and reports whether a copy was written.
func (c *Cluster) reconcileReplications() bool {
	if !c.dirty.copies || len(replication.List(c.View)) == 0 {
		return false
	}
	simulation := &c.replications
	simulation.ScopeFunc = c.getScope
	simulation.Admit = c.writeCopy
	simulation.Objects = make(map[Key]*unstructured.Unstructured, len(c.records))
	for key, r := range c.records {
		if !c.IsOperatorKind(key) {
			simulation.Objects[key] = r.getUnstructured()
		} else if c.Has(key) {
			simulation.Objects[key] = parseUnstructured(c.getCurrentJSON(r))
		}
	}
	c.dirty.copies = false
	writeCount, unconverged := simulation.Run(c.View)
	for _, id := range unconverged {
		key := NewKey(id.Kind(), id.Namespace, id.Name)
		c.recordConvergenceFailure(fmt.Errorf("the copies of %s did not converge within %d rounds", key, replicationsim.MaxRounds))
	}
	return writeCount > 0
}

// writeCopy sends a write of r as its ServiceAccount. object is the result of the write, or nil for a delete.
func (c *Cluster) writeCopy(r *replication.Replication, request *replication.Write, object *unstructured.Unstructured) error {
	account, err := r.ResolveServiceAccount(c.View)
	if err != nil {
		return err
	}
	author := podcontroller.NewServiceAccountUser(account.Namespace, account.Name)
	if account != replication.GetOperatorServiceAccount(c.View) {
		author.Extra = map[string]authenticationv1.ExtraValue{v1beta2.ExtraReplication: {r.ID.String()}}
	}
	key := objectkey.FromObject(request.Object)
	old := c.findRecord(key)
	if object == nil {
		if old == nil {
			return nil
		}
		return joinDenials(c.deleteRecord(old, DeleteRequest{Author: author}).Denials)
	}

	kind, err := c.catalog.Find(object.GroupVersionKind())
	if errors.Is(err, apischema.ErrUndefined) {
		kind = apischema.GuessKind(object.GroupVersionKind(), key.Namespace != "")
	} else if err != nil {
		return err
	}
	if old != nil {
		object.SetGeneration(object.GetGeneration() + 1)
	}
	decoded, errs := kind.Decode(object)
	if decoded == nil {
		return joinDenials(errs)
	}
	w := &write{author: author, object: decoded, record: newRecord(decoded), old: old}
	if old != nil {
		w.record.lastApplied = old.lastApplied
	}
	c.evaluateWrite(w)
	c.commitWrite(w)
	if w.IsDenied() {
		return joinDenials(w.Denials)
	}
	delete(c.replicatedPodDenials[r.ID], key)
	if workload := c.evaluateWorkload(w); workload != nil {
		if result := c.rollOutWorkload(workload); result.IsDenied() {
			if c.replicatedPodDenials[r.ID] == nil {
				c.replicatedPodDenials[r.ID] = map[Key][]string{}
			}
			c.replicatedPodDenials[r.ID][key] = result.Denials
		}
	}
	return nil
}

func joinDenials(messages []string) error {
	if len(messages) == 0 {
		return nil
	}
	return errors.New(strings.Join(messages, "; "))
}
