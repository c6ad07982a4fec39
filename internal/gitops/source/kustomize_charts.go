package source

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"
	"sigs.k8s.io/kustomize/kyaml/yaml/merge2"

	"github.com/capstan-gitops/capstan/internal/gitops/source/helm"
	"github.com/capstan-gitops/capstan/internal/kube/manifest"
)

// inflateCharts appends the output of k's helmCharts to its resources. Kustomize itself would run the program helm.
func (l *loader) inflateCharts(ctx context.Context, k *kustomization) error {
	for _, chart := range k.spec.HelmCharts {
		objects, err := l.inflateChart(ctx, k, chart)
		if err != nil {
			return addPosition(err, k.findPosition("helmChart"), "chart "+chart.Name)
		}
		k.resources = append(k.resources, resource{objects: objects})
	}
	return nil
}

func (l *loader) inflateChart(ctx context.Context, k *kustomization, chart types.HelmChart) ([]manifest.Object, error) {
	repo, dir, err := l.locateChart(ctx, k, chart)
	if err != nil {
		return nil, err
	}
	edits := cmp.Or(l.request.Spec.Kustomize, &KustomizeSpec{})
	release := helm.Release{
		Name:        cmp.Or(chart.ReleaseName, chart.NameTemplate),
		Namespace:   cmp.Or(chart.Namespace, k.chartNamespace),
		KubeVersion: cmp.Or(chart.KubeVersion, edits.KubeVersion, l.request.KubeVersion),
		APIVersions: selectNonEmpty(chart.ApiVersions, selectNonEmpty(edits.APIVersions, l.request.APIVersions)),
		SkipCRDs:    !chart.IncludeCRDs, SkipHooks: chart.SkipHooks, SkipTests: chart.SkipTests, Kustomize: true,
	}
	release.ValuesFiles, err = l.readChartValues(ctx, k, chart, fileLocation{repo: repo, path: path.Join(dir, "values.yaml")})
	if err != nil {
		return nil, err
	}
	rendered, err := l.renderer.renderRelease(ctx, repo, dir, release)
	if err != nil {
		return nil, err
	}

	l.valuesFiles = append(l.valuesFiles, rendered.ValuesFiles...)
	l.skipped = append(l.skipped, rendered.Skipped...)

	var objects []manifest.Object
	for _, object := range rendered.Objects {
		// The annotation makes kustomize leave the namespace to the chart. Kustomize removes it.
		object.Unstructured = object.DeepCopy()
		setAnnotation(object, konfig.HelmGeneratedAnnotation, "true")
		objects = append(objects, object)
	}
	return objects, nil
}

// locateChart returns the directory of chart: the one in the chart home if it exists, and otherwise a download.
func (l *loader) locateChart(ctx context.Context, k *kustomization, chart types.HelmChart) (Checkout, string, error) {
	if chart.Name == "" {
		return Checkout{}, "", errors.New("it has no name")
	}
	home := cmp.Or(cmp.Or(k.spec.HelmGlobals, &types.HelmGlobals{}).ChartHome, types.HelmDefaultHome)
	if chart.Version != "" && chart.Repo != "" {
		home += "/" + chart.Name + "-" + chart.Version
	}
	dir, _, err := k.resolveEntry(home + "/" + chart.Name)
	if !errors.Is(err, fs.ErrNotExist) || chart.Repo == "" {
		return k.checkout.Checkout, dir, err
	}
	if chart.Devel {
		chart.Version = cmp.Or(chart.Version, ">0.0.0-0")
	}
	repo, err := l.renderer.fetchChart(ctx, RemoteChart{RepoURL: chart.Repo, Name: chart.Name, Version: chart.Version})
	return repo, ".", err
}

// readChartValues returns the values files of chart. defaults is the values.yaml of the chart itself.
func (l *loader) readChartValues(
	ctx context.Context, k *kustomization, chart types.HelmChart, defaults fileLocation,
) ([]helm.ValuesFile, error) {
	var (
		first helm.ValuesFile
		err   error
	)
	if chart.ValuesFile != "" {
		first, err = l.readKustomizeValuesFile(ctx, k, chart.ValuesFile)
	} else if len(chart.ValuesInline) > 0 {
		first, _ = l.renderer.readValuesFile(ctx, defaults) // A chart needs no values.yaml. Loading it reports other errors.
		first.Name = ""
	}
	if err != nil {
		return nil, err
	}
	if len(chart.ValuesInline) > 0 {
		first.Data, err = mergeInlineValues(first.Data, chart)
		if err != nil {
			return nil, fmt.Errorf("merge valuesInline: %w", manifest.RedactError(err))
		}
	}

	files := []helm.ValuesFile{first}
	for _, entry := range chart.AdditionalValuesFiles {
		file, err := l.readKustomizeValuesFile(ctx, k, entry)
		if err != nil {
			return nil, err
		}
		files = append(files, file)
	}
	return files, nil
}

func (l *loader) readKustomizeValuesFile(ctx context.Context, k *kustomization, entry string) (helm.ValuesFile, error) {
	location := fileLocation{url: entry}
	if !isURL(entry) {
		name, _, err := k.resolveEntry(entry)
		if err != nil {
			return helm.ValuesFile{}, fmt.Errorf("values file %s: %w", entry, err)
		}
		location = fileLocation{repo: k.checkout.Checkout, path: name}
	}
	return l.renderer.readValuesFile(ctx, location)
}

// mergeInlineValues combines the values in data with chart.ValuesInline, according to chart.ValuesMerge.
func mergeInlineValues(data []byte, chart types.HelmChart) ([]byte, error) {
	if chart.ValuesMerge == "replace" || manifest.IsEmpty(data) {
		return json.Marshal(chart.ValuesInline)
	}
	if err := manifest.CheckLimits(data); err != nil {
		return nil, err
	}
	lower, err := kyaml.Parse(string(data))
	if err != nil {
		return nil, err
	}
	higher, err := kyaml.FromMap(chart.ValuesInline)
	if err != nil {
		return nil, err
	}
	switch chart.ValuesMerge {
	case "", "override":
	case "merge":
		lower, higher = higher, lower
	default:
		return nil, fmt.Errorf("valuesMerge is %q, and must be override, merge or replace", chart.ValuesMerge)
	}
	merged, err := merge2.Merge(higher, lower, kyaml.MergeOptions{})
	if err != nil {
		return nil, err
	}
	values, err := merged.Map()
	if err != nil {
		return nil, err
	}
	return kyaml.Marshal(values)
}
