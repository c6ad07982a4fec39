package plan

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/capstan-gitops/capstan/internal/gitops/application"
	"github.com/capstan-gitops/capstan/internal/gitops/plan/appproject"
	"github.com/capstan-gitops/capstan/internal/kube/manifest"
)

// applyProjects sets the identity of each Application that the Argo CD in host's cluster manages, and validates it against its project.
func (r *revision) applyProjects(host *planner) {
	settings := host.head.findArgoCDSettings()
	projects := r.indexProjects(host, settings)
	undeclaredProjects := sets.New[string]()
	for _, s := range r.syncs {
		if s.application == nil || s.host != host {
			continue
		}
		s.isAwaited = settings.HasApplicationHealthCheck() && s.application.Generator == nil && s.blocksParent()
		name := cmp.Or(s.application.Spec.Project, appproject.DefaultName)
		project := projects[name]
		if project == nil {
			undeclaredProjects.Insert(name)
			continue
		}

		username, err := settings.ResolveUsername(project, s.application)
		if err != nil {
			s.addErrorFindings(err)
		} else if username != "" {
			s.author = NewUserInfo(username)
			host.assumesImpersonation = settings == nil
		}
		for _, denial := range appproject.ValidateApplication(project, s.application) {
			s.isDeniedByProject = true
			s.addFinding(Error, "%s", denial)
		}
		for _, it := range s.items {
			it.projectDenials = listProjectDenials(project, it)
		}
	}
	if len(undeclaredProjects) > 0 {
		host.addFinding(Unknown, nil, "what these AppProjects permit, and as whom their Applications sync; the input does not declare them: %s",
			truncateNames(sets.List(undeclaredProjects)))
	}
}

// reportRemovedProjects adds an error to each Application whose AppProject is pruned from host's cluster.
func (r *revision) reportRemovedProjects(host *planner) {
	names := sets.New[string]()
	for _, removal := range host.removals {
		if removal.isPending() && removal.Key.GroupKind() == application.KindProject {
			names.Insert(removal.Key.Name)
		}
	}
	names.Delete(appproject.DefaultName) // Argo CD creates it again.
	for _, s := range r.syncs {
		if s.host == host && names.Has(s.application.Spec.Project) {
			s.isDeniedByProject = true
			s.addFinding(Error, "the commit deletes its AppProject %q, so it cannot sync: restore the project, or use another",
				s.application.Spec.Project)
		}
	}
}

// indexProjects returns the AppProjects of host's cluster by name, including the default project.
func (r *revision) indexProjects(host *planner, settings appproject.Settings) map[string]*application.Project {
	declared := map[string]*application.Project{appproject.DefaultName: {
		Name:   appproject.DefaultName,
		Object: manifest.Object{Unstructured: &unstructured.Unstructured{}},
		Spec: application.ProjectSpec{
			SourceRepos:              []string{"*"},
			Destinations:             []application.Destination{{Server: "*", Namespace: "*"}},
			ClusterResourceWhitelist: []application.ResourcePattern{{Group: "*", Kind: "*"}},
		},
	}}
	for _, project := range r.graph.Projects {
		if r.getPlanner(project.Host) == host {
			declared[project.Name] = project
		}
	}
	repositories := host.head.indexScopedRepositories()
	projects := make(map[string]*application.Project, len(declared))
	for name, project := range declared {
		projects[name] = settings.InheritGlobalProjects(project, declared)
		projects[name].Spec.SourceRepos = slices.Concat(projects[name].Spec.SourceRepos, repositories[name])
	}
	return projects
}

// indexScopedRepositories returns the URLs of the repository Secrets by the project that they name, which then permits them.
func (c *commit) indexScopedRepositories() map[string][]string {
	urls := map[string][]string{}
	for _, it := range c.items {
		if it.key.Kind != "Secret" {
			continue
		}
		if url, project, found := application.ParseRepositorySecret(it.Object); found {
			urls[project] = append(urls[project], url)
		}
	}
	return urls
}

// listProjectDenials validates an item against project. The scope of a kind without a CRD is unknown, so either scope may permit it.
func listProjectDenials(project *application.Project, it *item) []string {
	app := it.sync.application
	denials := appproject.ValidateObject(project, app, it.key)
	if len(denials) == 0 || !it.hasUnknownSchema {
		return denials
	}
	otherKey := it.key
	otherKey.Namespace = ""
	if it.key.Namespace == "" {
		otherKey.Namespace = it.sync.namespace
	}
	if len(appproject.ValidateObject(project, app, otherKey)) == 0 {
		return nil
	}
	return denials
}

func (c *commit) findArgoCDSettings() appproject.Settings {
	for _, it := range c.items {
		if it.key.Name == appproject.SettingsName && it.key.GroupKind() == (schema.GroupKind{Kind: "ConfigMap"}) {
			settings := appproject.Settings{}
			data, _ := it.Unstructured.Object["data"].(map[string]any)
			for key, value := range data {
				settings[key], _ = value.(string)
			}
			return settings
		}
	}
	return nil
}
