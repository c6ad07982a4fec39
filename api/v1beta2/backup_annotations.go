package v1beta2

// AnnotationGrants is the operator's copy of a ResourcePool's grants and queue.
// A restore keeps annotations, but drops status and assigns new UIDs.
const AnnotationGrants = "capstan.dev/grants"
