package soak

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"text/tabwriter"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/test/harness"
)

// An actor is a user who makes random changes in a loop.
type actor struct {
	*rand.Rand
	soak     *soak
	client   *harness.Client
	tenant   string // empty for the administrator
	changes  []change
	interval time.Duration
}

type change struct {
	name   string
	weight int
	run    func(*actor) error
}

// newActors returns the administrator and two actors for each owner, so that requests also race within a tenant.
func (s *soak) newActors() []*actor {
	actors := []*actor{s.newAdministrator()}
	for _, tenant := range slices.Repeat(tenants, 2) {
		actors = append(actors, &actor{
			Rand: s.newRandom(), soak: s, client: s.As(s.t, tenant+"-owner", harness.UserGroup),
			tenant: tenant, changes: ownerChanges, interval: 150 * time.Millisecond,
		})
	}
	return actors
}

func (s *soak) newAdministrator() *actor {
	return &actor{Rand: s.newRandom(), soak: s, client: s.Client, changes: administratorChanges, interval: 400 * time.Millisecond}
}

// run makes the changes in shuffled rounds, each as often as its weight, so that a short run also has the rare ones.
func (a *actor) run(ctx context.Context) {
	var schedule []change
	for _, c := range a.changes {
		schedule = append(schedule, slices.Repeat([]change{c}, c.weight)...)
	}
	for i := 0; ctx.Err() == nil; i = (i + 1) % len(schedule) {
		if i == 0 {
			a.Shuffle(len(schedule), func(i, j int) { schedule[i], schedule[j] = schedule[j], schedule[i] })
		}
		a.soak.stats.add(schedule[i].name, schedule[i].run(a))
		time.Sleep(a.interval)
	}
}

func pickRandom[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func pickOtherTenant(random *rand.Rand, tenant string) string {
	return pickRandom(random, slices.DeleteFunc(slices.Clone(tenants), func(other string) bool { return other == tenant })...)
}

// getPrimaryNamespace returns the namespace of tenant that is never deleted.
func getPrimaryNamespace(tenant string) string { return tenant + "-home" }

func (a *actor) pickNamespace(tenant string) string {
	return pickRandom(a.Rand, getPrimaryNamespace(tenant), getPrimaryNamespace(tenant), a.pickSecondaryNamespace(tenant))
}

func (a *actor) pickSecondaryNamespace(tenant string) string {
	return fmt.Sprintf("%s-%d", tenant, a.IntN(3))
}

// formatAnnotations returns the annotations for the actor's next write, as entries of a YAML mapping.
func (a *actor) formatAnnotations() string {
	var entries string
	a.soak.store.withState(func(state *clusterState) {
		entries = fmt.Sprintf(`%s: %q, %s: "%d"`, annotationAuthor, a.tenant, annotationSentAfter, state.revision)
	})
	return entries
}

func (a *actor) apply(format string, args ...any) error {
	return a.client.ApplyYAML(a.soak.t, fmt.Sprintf(format, args...))
}

func (a *actor) create(format string, args ...any) error {
	return a.client.CreateYAML(a.soak.t, fmt.Sprintf(format, args...))
}

func (a *actor) createNamespace(name, tenant string) error {
	return a.create("{apiVersion: v1, kind: Namespace, metadata: {name: %s, labels: {%s: %s}, annotations: {%s}}}",
		name, v1beta2.LabelTenant, tenant, a.formatAnnotations())
}

func (a *actor) relabel(namespace, tenant string) error {
	return a.patch("v1", "Namespace", "", namespace, "metadata: {labels: {%s: %s}, annotations: {%s}}",
		v1beta2.LabelTenant, tenant, a.formatAnnotations())
}

func (a *actor) patch(apiVersion, kind, namespace, name, format string, args ...any) error {
	return a.client.MergePatch(a.soak.t, a.newObject(apiVersion, kind, namespace, name), fmt.Sprintf(format, args...))
}

func (a *actor) delete(apiVersion, kind, namespace, name string) error {
	return a.client.Delete(a.soak.t.Context(), a.newObject(apiVersion, kind, namespace, name), client.GracePeriodSeconds(0))
}

func (a *actor) newObject(apiVersion, kind, namespace, name string) client.Object {
	manifest := fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata: {namespace: %q, name: %s}", apiVersion, kind, namespace, name)
	return harness.ParseObjects(a.soak.t, manifest)[0]
}

// requestStats counts the results of the requests, by the name of the change.
type requestStats struct {
	mu     sync.Mutex
	counts map[string]*resultCounts
}

type resultCounts struct {
	succeeded, denied, other int
	lastError                error
}

func (s *requestStats) add(change string, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.counts[change] == nil {
		s.counts[change] = &resultCounts{}
	}
	counts := s.counts[change]
	switch {
	case err == nil:
		counts.succeeded++
	case apierrors.IsForbidden(err):
		counts.denied++
		counts.lastError = err
	default:
		counts.other++
		counts.lastError = err
	}
}

func (s *requestStats) String() string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "change\tsucceeded\tdenied\tother error")
	for _, name := range slices.Sorted(maps.Keys(s.counts)) {
		counts := s.counts[name]
		fmt.Fprintf(table, "%s\t%d\t%d\t%d\n", name, counts.succeeded, counts.denied, counts.other)
	}
	table.Flush()
	return text.String()
}

// checkCoverage returns an error for each change that never succeeded, since a cluster that denies everything exceeds no limit.
func (s *requestStats) checkCoverage() error {
	var err error
	for name, counts := range s.counts {
		if counts.succeeded == 0 && counts.denied+counts.other >= 10 {
			err = errors.Join(err, fmt.Errorf("%q never succeeded: %w", name, counts.lastError))
		}
	}
	return err
}
