package plan

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/capstan-gitops/capstan/internal/gitops/application"
	"github.com/capstan-gitops/capstan/internal/gitops/plan/simulator"
	"github.com/capstan-gitops/capstan/internal/kube/manifest"
)

// revision is the plan of one Application graph, in all its clusters.
type revision struct {
	graph *application.Graph
	// planners has the same order in the base and in the head. The first is that of the local cluster.
	planners     []*planner
	plannersByID map[string]*planner
	// syncs has the roots first, and each Application after its parent.
	syncs     []*appSync
	syncsByID map[applicationID]*appSync
}

// applicationID identifies an Application in every revision.
type applicationID struct{ host, namespace, name string }

func getApplicationID(app *application.Application) applicationID {
	if app == nil {
		return applicationID{}
	}
	return applicationID{getDestinationID(app.Host), app.Namespace, app.Name}
}

func newRevision(in Input, graph *application.Graph, destinations []*destination) *revision {
	r := &revision{graph: graph, plannersByID: map[string]*planner{}, syncsByID: map[applicationID]*appSync{}}
	for _, d := range destinations {
		p := &planner{Input: in, clusterName: d.name, catalog: d.catalog, head: newCommit(), base: newCommit()}
		p.Live = d.live
		r.planners = append(r.planners, p)
		r.plannersByID[d.id] = p
	}
	r.addSync(&appSync{planner: r.planners[0], contents: listRootOnlyContents(graph), namespace: in.Namespace})
	for _, app := range graph.Applications {
		r.addSync(&appSync{
			application: app,
			planner:     r.getPlanner(app.Cluster),
			host:        r.getPlanner(app.Host),
			parent:      cmp.Or(r.getSync(app.Parent), r.getRootSync()),
			contents:    app.Contents,
			namespace:   cmp.Or(app.Spec.Destination.Namespace, "default"),
		})
	}
	r.markIncompleteSyncs()
	return r
}

// listRootOnlyContents returns the roots without the manifests that an Application deploys, since a path may contain its source.
func listRootOnlyContents(graph *application.Graph) manifest.Contents {
	deployed := sets.New[manifest.Position]()
	for _, app := range graph.Applications {
		for _, object := range app.Objects {
			deployed.Insert(object.Position)
		}
	}
	contents := graph.Roots
	contents.Objects = slices.DeleteFunc(slices.Clone(contents.Objects), func(o manifest.Object) bool { return deployed.Has(o.Position) })
	return contents
}

func (r *revision) addSync(s *appSync) {
	s.author = s.planner.Author
	s.origin = buildOrigin(s)
	r.syncs = append(r.syncs, s)
	r.syncsByID[getApplicationID(s.application)] = s
	s.planner.head.syncs = append(s.planner.head.syncs, s)
}

func (r *revision) getPlanner(cluster application.Cluster) *planner {
	return r.plannersByID[getDestinationID(cluster)]
}

// getSync returns the sync of app, which may be of another revision, or that of the roots if app is nil.
func (r *revision) getSync(app *application.Application) *appSync {
	return r.syncsByID[getApplicationID(app)]
}

func (r *revision) getRootSync() *appSync { return r.syncs[0] }

// prepareBase returns the prepared base, or nil if there is no valid one.
func (r *revision) prepareBase(in Input, destinations []*destination) *revision {
	if in.Base == nil {
		return nil
	}
	var base *revision
	err := in.Base.Err
	if err == nil {
		r.addCRDs() // A kind must have the same scope in both revisions, even if only the head defines it.
		base = newRevision(in, in.Base.Graph, destinations)
		err = base.prepareSyncs()
	}
	for i, p := range r.planners {
		if err == nil {
			p.base = base.planners[i].head
		} else {
			p.Base = &Base{Revision: in.Base.Revision, Err: err}
		}
	}
	if err != nil {
		// This is not an error, which would fail the plan of the commit that repairs the base.
		r.planners[0].addFinding(Warning, nil, "changes and pruned objects are unknown, because the base %s is invalid: %v",
			in.Base.Revision, err)
		return nil
	}
	return base
}

func (r *revision) addCRDs() {
	for _, s := range r.syncs {
		for _, object := range s.contents.Objects {
			s.planner.catalog.AddCRD(object.Unstructured)
		}
	}
}

// prepareSyncs orders and validates the manifests of every sync. An error means that the roots cannot be applied.
func (r *revision) prepareSyncs() error {
	r.addCRDs()
	r.reportSkippedFiles()
	errs := make([]error, len(r.syncs))
	simulator.RunInParallel(len(r.syncs), func(i int) { errs[i] = r.syncs[i].prepareWaves() })
	if errs[0] != nil {
		return errs[0]
	}
	for i, s := range r.syncs {
		if errs[i] != nil {
			s.addErrorFindings(errs[i])
			s.hasFailed = true
			s.markIncomplete()
		}
	}

	for _, p := range r.planners {
		p.buildCommit()
	}
	for _, s := range r.syncs[1:] {
		s.findDeclaration()
	}
	for _, p := range r.planners {
		r.applyProjects(p)
	}
	return nil
}

// simulateBase syncs base to the clusters that r then starts from, and returns its report.
// A live cluster is itself the starting point, so base is synced to a copy of it.
func (r *revision) simulateBase(base *revision) *Report {
	for i, p := range base.planners {
		p.Base = nil
		if p.Live == nil {
			p.cluster = r.planners[i].newSimulator()
			r.planners[i].cluster = p.cluster
		} else {
			p.Live = p.Live.clone()
		}
	}
	return base.simulate(nil)
}

// simulate runs every sync, and returns the report. base is nil if nothing is to be pruned.
func (r *revision) simulate(base *revision) *Report {
	for _, p := range r.planners {
		if p.cluster == nil {
			p.cluster = p.newSimulator()
		}
		if p.hasValidBase() || p.Live != nil {
			p.before = p.takeSnapshot()
		}
		if p.Live != nil {
			p.baseline = p.captureLiveBaseline()
		}
	}
	if base != nil {
		r.planRemovals(base)
	}
	r.runSyncs()
	for _, p := range r.planners {
		p.evaluateCluster()
	}
	r.warnOfUndeclaredObjects()
	r.reportUncheckedRoots()
	return r.buildReport()
}
