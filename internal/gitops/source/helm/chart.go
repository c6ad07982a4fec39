// Package helm renders a chart that is in memory, with the result of `helm template`. It has no access to files, the
// environment, the network or a cluster.
package helm

import (
	"cmp"
	"errors"
	"maps"
	"path"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/common"
	"helm.sh/helm/v4/pkg/chart/loader/archive"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"

	"github.com/capstan-gitops/capstan/internal/kube/manifest"
)

// ChartFile is the file that makes a directory a chart.
const ChartFile = "Chart.yaml"

// Files is the content of a chart's directory.
type Files struct {
	// Location is prepended to a file's name in positions. It is empty, or ends with "/".
	Location string
	Data     map[string][]byte // by path in the directory
}

// Chart is a parsed chart. It is immutable, and so safe for concurrent use.
type Chart struct {
	parsed *chart.Chart
	// positions has the Position.File of each template and CRD file, including those of subcharts.
	positions map[*common.File]string
	schemas   schemaCache
}

// Dependency is a chart that Chart.yaml lists, and that is not in the directory charts.
type Dependency struct {
	Name, Repository string
	Version          string // the locked version, or else the range in Chart.yaml
}

// Load parses files.
func Load(files Files) (*Chart, error) {
	var buffered []*archive.BufferedFile
	for _, name := range slices.Sorted(maps.Keys(files.Data)) {
		buffered = append(buffered, &archive.BufferedFile{Name: name, Data: files.Data[name]})
	}
	parsed, err := loader.LoadFiles(buffered)
	if err != nil && strings.HasPrefix(err.Error(), "cannot load values.yaml") {
		return nil, newValuesError(ValuesFile{Name: files.Location + "values.yaml", Data: files.Data["values.yaml"]}, err)
	}
	if err != nil {
		return nil, manifest.Position{File: files.Location + ChartFile}.Errorf("%v", manifest.RedactError(err))
	}
	c := &Chart{parsed: parsed, positions: map[*common.File]string{}, schemas: schemaCache{}}
	c.indexChart(parsed, files.Location)
	return c, nil
}

// indexChart records the positions and schemas of parsed and its subcharts, and prepares their templates for Render.
func (c *Chart) indexChart(parsed *chart.Chart, location string) {
	c.positions[parsed.Raw[0]] = location + ChartFile
	for _, file := range slices.Concat(parsed.Templates, parsed.Files) {
		c.positions[file] = location + file.Name
	}
	for _, file := range parsed.Templates {
		file.Data = []byte(instrumentTemplate(string(file.Data)))
		if !strings.HasPrefix(path.Base(file.Name), "_") {
			file.Data = addScopeCalls(file.Data)
		}
	}
	c.schemas.add(parsed)
	// The loader returns subcharts in the order of a map.
	slices.SortFunc(parsed.Dependencies(), func(a, b *chart.Chart) int {
		return cmp.Or(strings.Compare(a.Name(), b.Name()), strings.Compare(a.Metadata.Version, b.Metadata.Version))
	})
	for _, subchart := range parsed.Dependencies() {
		c.indexChart(subchart, location+"charts/"+subchart.Name()+"/")
	}
}

// getChartFile returns the position of the Chart.yaml of parsed, which is c or a subchart, or a copy of either.
func (c *Chart) getChartFile(parsed *chart.Chart) manifest.Position {
	return manifest.Position{File: c.positions[parsed.Raw[0]]}
}

// ListMissingDependencies returns the dependencies that `helm dependency build` would add.
func (c *Chart) ListMissingDependencies() []Dependency {
	var missing []Dependency
	for i, listed := range c.parsed.Metadata.Dependencies {
		if slices.ContainsFunc(c.parsed.Dependencies(), func(subchart *chart.Chart) bool { return subchart.Name() == listed.Name }) {
			continue
		}
		dependency := Dependency{Name: listed.Name, Repository: listed.Repository, Version: c.findLockedVersion(i)}
		if !slices.Contains(missing, dependency) {
			missing = append(missing, dependency)
		}
	}
	return missing
}

// findLockedVersion returns the version in Chart.lock of the dependency at index, unless Chart.yaml no longer allows it.
func (c *Chart) findLockedVersion(index int) string {
	listed := c.parsed.Metadata.Dependencies[index]
	if c.parsed.Lock == nil {
		return listed.Version
	}
	for _, locked := range c.parsed.Lock.Dependencies {
		if locked != nil && locked.Name == listed.Name && isInRange(locked.Version, listed.Version) {
			return locked.Version
		}
	}
	return listed.Version
}

// WithSubcharts returns a copy of c that also has subcharts.
func (c *Chart) WithSubcharts(subcharts []*Chart) *Chart {
	combined := &Chart{parsed: cloneChart(c.parsed), positions: maps.Clone(c.positions), schemas: maps.Clone(c.schemas)}
	for _, subchart := range subcharts {
		combined.parsed.AddDependency(cloneChart(subchart.parsed))
		maps.Copy(combined.positions, subchart.positions)
		maps.Copy(combined.schemas, subchart.schemas)
	}
	return combined
}

// cloneChart copies the parts of original that Helm modifies when it processes dependencies. Files are shared.
func cloneChart(original *chart.Chart) *chart.Chart {
	clone := *original
	clone.Metadata = new(*original.Metadata)
	clone.Metadata.Dependencies = slices.Clone(original.Metadata.Dependencies)
	for i, dependency := range clone.Metadata.Dependencies {
		clone.Metadata.Dependencies[i] = new(*dependency)
	}
	clone.SetDependencies()
	for _, subchart := range original.Dependencies() {
		clone.AddDependency(cloneChart(subchart))
	}
	return &clone
}

// validateInstallable returns an error if Helm would not install c in a cluster with capabilities.
func (c *Chart) validateInstallable(capabilities *common.Capabilities) error {
	metadata := c.parsed.Metadata
	switch {
	case metadata.Type == "library":
		return errors.New("a library chart has no objects of its own: use a chart that depends on it")
	case !isInRange(capabilities.KubeVersion.String(), metadata.KubeVersion):
		return errors.New("kubeVersion " + metadata.KubeVersion + " does not include Kubernetes " + capabilities.KubeVersion.Version)
	}
	return nil
}
