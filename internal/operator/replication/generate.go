package replication

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/kube/manifest"
	"github.com/capstan-gitops/capstan/internal/kube/objectkey"
	"github.com/capstan-gitops/capstan/internal/operator/template"
)

type generator struct {
	template *template.Template
	// impure is true if two runs with the same inputs can differ.
	impure bool
	// digest identifies the template text and its options.
	digest string
}

func parseGenerator(spec v1beta2.Generator) (*generator, error) {
	options := template.Options{MissingKey: cmp.Or(template.MissingKey(spec.MissingKey), template.MissingKeyZero)}
	parsed, err := template.Parse(spec.Template, options)
	if err != nil {
		options.Impure = true
		parsed, err = template.Parse(spec.Template, options)
	}
	if err != nil {
		return nil, err
	}
	return &generator{
		template: parsed,
		impure:   options.Impure,
		digest:   computeDigest(spec.Template, spec.MissingKey),
	}, nil
}

func (r *renderer) renderGenerators(target Target, block *v1beta2.ReplicationBlock) ([]*desiredObject, error) {
	if len(block.Generators) == 0 {
		return nil, nil
	}
	data, sensitive, err := r.buildTemplateData(target, block)
	if err != nil {
		return nil, err
	}

	var all []*desiredObject
	for i, spec := range block.Generators {
		generated := r.runGenerator(target, spec, data, sensitive)
		if err := cmp.Or(generated.err, r.recordOutput(0, generated.size)); err != nil {
			return nil, fmt.Errorf("generators[%d]: %w", i, err)
		}
		for j, c := range generated.objects {
			all = append(all, &desiredObject{
				content:   *c,
				origin:    fmt.Sprintf("%d/generator-%d-%d", target.Block, i, j),
				outputs:   []*output{generated},
				renderID:  generated.renderID,
				sensitive: sensitive,
			})
		}
	}
	return all, nil
}

func (r *renderer) runGenerator(target Target, spec v1beta2.Generator, data map[string]any, sensitive bool) *output {
	err := r.checkLimits()
	if err == nil && r.generators[spec] == nil {
		r.generators[spec], err = parseGenerator(spec)
	}
	if err != nil {
		return &output{err: err}
	}
	g := r.generators[spec]
	// Only a template that names the key gets it, because the stored digest of one that reads the root of the data must not change.
	if g.template.NamesReplication() {
		data, err = template.AddReplicationData(data, r.Object)
	}
	if err != nil {
		return &output{err: err}
	}
	inputDigest := computeDigest(g.digest, g.template.SelectInputs(data), sensitive)
	if g.impure {
		// Each target gets its own random values.
		inputDigest = computeDigest(inputDigest, target.Tenant.Name, target.namespace())
	}
	timeout := timeoutKey{generatorDigest: g.digest, tenant: target.Tenant.Name}
	if cached := cmp.Or(r.findOutput(inputDigest), r.Cache.timeouts[timeout]); cached != nil {
		return cached
	}
	generated := r.produceOutput(inputDigest, func() *output { return g.run(data, inputDigest, r.Cache.epoch, sensitive) })
	if errors.Is(generated.err, template.ErrTimeout) {
		delete(r.outputs, inputDigest)
		r.Cache.timeouts[timeout] = generated
	}
	return generated
}

func (g *generator) run(data map[string]any, inputDigest, epoch string, sensitive bool) *output {
	text, err := g.template.Render(data)
	if failure, ok := errors.AsType[*template.FailError](err); ok && sensitive {
		return &output{err: fmt.Errorf("line %d: the template called fail; %s", failure.Line, redactedMessage)}
	}
	switch {
	case errors.Is(err, template.ErrTimeout):
		return &output{err: NewRetryableError("%w", err)}
	case err != nil:
		return &output{err: err}
	}
	generated := &output{}
	generated.objects, generated.err = parseOutput(text, sensitive || strings.Contains(text, secretKind.Kind))
	for _, c := range generated.objects {
		generated.size += len(c.body)
	}
	generated.size = max(generated.size, len(text))
	if g.impure {
		// Digest the inputs, not the output, so that stored random values remain valid across a restart of the operator.
		generated.renderID = epoch + newRandomID()
		for _, c := range generated.objects {
			c.digest = inputDigest
		}
	}
	return generated
}

const redactedMessage = "the cause is withheld because it may quote a Secret"

// parseOutput parses each YAML document separately, and skips one that is empty or is a mapping without apiVersion and kind.
func parseOutput(text string, sensitive bool) ([]*content, error) {
	var all []*content
	var parser manifest.Parser
	documents := yaml.NewYAMLReader(bufio.NewReader(strings.NewReader(text)))
	for number := 1; ; number++ {
		document, err := documents.Read()
		if errors.Is(err, io.EOF) {
			return all, nil
		}
		if err != nil {
			return nil, fmt.Errorf("document %d of the output is followed by text on the line of its separator", number)
		}
		if template.EstimateValueCount(string(document)) > template.MaxValueCount {
			return nil, fmt.Errorf("document %d of the output exceeds the limit of %d values", number, template.MaxValueCount)
		}
		objects, err := parser.Parse("", document)
		if parseErr, ok := errors.AsType[*manifest.Error](err); ok {
			if sensitive {
				parseErr.Cause = "it is not a valid manifest, and " + redactedMessage
			}
			return nil, fmt.Errorf("document %d of the output, line %d: %s", number, max(parseErr.Line, 1), parseErr.Cause)
		}
		if err != nil {
			return nil, err
		}
		// Skipping plain text would prune the copies of a template that is broken.
		if len(objects) == 0 && yaml.Unmarshal(document, new(map[string]any)) != nil {
			return nil, fmt.Errorf("document %d of the output is not a YAML mapping: make it a manifest or a comment", number)
		}
		for _, obj := range objects {
			c, err := newContent(obj.Unstructured)
			if err != nil {
				return nil, fmt.Errorf("document %d of the output: %w", number, err)
			}
			all = append(all, c)
		}
	}
}

// buildTemplateData returns the data for the generators of block, and whether it contains a Secret.
func (r *renderer) buildTemplateData(target Target, block *v1beta2.ReplicationBlock) (map[string]any, bool, error) {
	data := map[string]any{}
	sensitive := false
	for i, ref := range block.Context.Resources {
		objects, err := r.loadContextObjects(target, ref.SourceReference)
		if err != nil {
			return nil, false, fmt.Errorf("context.resources[%d]: %w", i, err)
		}
		if len(objects) > 0 {
			data[cmp.Or(ref.Index, strconv.Itoa(i))] = objects
			sensitive = sensitive || strings.EqualFold(ref.Kind, secretKind.Kind)
		}
	}
	if r.tenantData[target.Tenant] == nil {
		tenantData, err := template.BuildData(target.Tenant, nil)
		if err != nil {
			return nil, false, err
		}
		r.tenantData[target.Tenant] = tenantData
	}
	namespaceData, err := template.BuildData(nil, target.Namespace)
	maps.Copy(data, r.tenantData[target.Tenant])
	maps.Copy(data, namespaceData)
	return data, sensitive, err
}

func (r *renderer) loadContextObjects(target Target, ref v1beta2.SourceReference) ([]any, error) {
	query, _, err := r.buildQuery(target, ref, target.namespace())
	if err != nil {
		return nil, err
	}
	sources, err := r.readSources(query, ref)
	var objects []any
	for _, source := range sources {
		// A generator that lists its own output might never converge.
		if _, isOwned := source.GetAnnotations()[getOwnerAnnotationKey(r.ID, objectkey.FromObject(source))]; isOwned && query.Name == "" {
			continue
		}
		c, err := r.getSourceContent(source)
		if err != nil {
			return nil, err
		}
		obj := c.toUnstructured()
		obj.SetLabels(mergeInheritable(c.labels))
		obj.SetAnnotations(mergeInheritable(c.annotations))
		objects = append(objects, obj.Object)
	}
	return objects, err
}
