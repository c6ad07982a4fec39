package plan

import (
	"github.com/argoproj/argo-cd/gitops-engine/v3/pkg/sync/hook"
	batchv1 "k8s.io/api/batch/v1"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/gitops/syncorder"
)

// lintJobTTL warns of a Job that Kubernetes deletes while it is still declared, unless it is a hook.
func (p *planner) lintJobTTL(it *item) {
	job, isJob := it.decoded.Value.(*batchv1.Job)
	if isJob && job.Spec.TTLSecondsAfterFinished != nil && !hook.IsHook(it.Unstructured) {
		p.addFinding(Warning, it, "spec.ttlSecondsAfterFinished deletes the Job while Git declares it, so the next sync or self-heal "+
			"runs it again: remove the field, or make the Job a hook")
	}
}

// lintNamespacePruning warns of a tenant's Namespace that Argo CD would delete without a prompt if it left Git.
func (p *planner) lintNamespacePruning(it *item) {
	usesArgoCD := isApplication(it.sync) || isArgoCD(it.sync.author.Username)
	isProtected := syncorder.HasOption(it.Unstructured, syncorder.OptionPruneConfirm) ||
		syncorder.HasOption(it.Unstructured, syncorder.OptionPruneFalse)
	if !usesArgoCD || isProtected || it.isGenerated || p.cluster.View.TenantName(it.key.Name) == "" {
		return
	}
	if p.cluster.AdmitsDeletion(it.key, it.sync.author) {
		p.addFinding(Warning, it, "if it leaves Git, Argo CD may prune it with all its objects, and the webhook admits that: "+
			"annotate it with %s: %s", v1beta2.AnnotationSyncOptions, syncorder.OptionPruneConfirm)
	}
}
