// Package syncorder holds the decisions that the sync and plan share: how manifests are prepared for a server-side apply,
// in which order they are applied, which objects block later waves, and what is pruned when. It follows Argo CD's
// annotations. Results do not depend on input order. It performs no I/O.
package syncorder
