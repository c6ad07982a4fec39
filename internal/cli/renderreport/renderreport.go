// Package renderreport formats the output of `capstan render`.
package renderreport

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/capstan-gitops/capstan/internal/cli/terminal"
	"github.com/capstan-gitops/capstan/internal/gitops/application"
	"github.com/capstan-gitops/capstan/internal/kube/manifest"
	"github.com/capstan-gitops/capstan/internal/kube/message"
	"github.com/capstan-gitops/capstan/internal/kube/objectkey"
	"github.com/capstan-gitops/capstan/internal/kube/objectyaml"
)

// Report is the part of a graph that is printed.
type Report struct {
	NotRendered []application.NotRendered
	Errors      []error

	documents        []document
	skipped          []manifest.SkippedFile
	applicationCount int
}

// document is an object, and the comment that names what applies it.
type document struct {
	object manifest.Object
	owner  string
}

// New returns the report of the whole graph. A root object that an Application also renders is printed only there.
func New(graph *application.Graph) *Report {
	type origin struct {
		objectkey.Key
		manifest.Position
	}
	isManaged := map[origin]bool{}
	for _, app := range graph.Applications {
		for _, object := range app.Objects {
			isManaged[origin{objectkey.FromObject(object.Unstructured), object.Position}] = true
		}
	}
	r := &Report{NotRendered: graph.NotRendered, skipped: graph.ListSkippedFiles()}
	for _, object := range graph.Roots.Objects {
		if !isManaged[origin{objectkey.FromObject(object.Unstructured), object.Position}] {
			r.documents = append(r.documents, document{object: object})
		}
	}
	for _, err := range graph.Errors {
		r.Errors = append(r.Errors, err)
	}
	for _, app := range graph.Applications {
		if app.Generator != nil {
			r.documents = append(r.documents, document{app.Object, "ApplicationSet: " + app.Generator.ApplicationSet.GetName()})
		}
		r.addApplication(app)
	}
	return r
}

// NewForApplication returns the report of one Application. name is NAME or NAMESPACE/NAME.
func NewForApplication(graph *application.Graph, name string) (*Report, error) {
	var matches []*application.Application
	for _, app := range graph.Applications {
		if name == app.Name || name == app.Namespace+"/"+app.Name {
			matches = append(matches, app)
		}
	}
	if len(matches) == 0 {
		// Whatever failed or was not rendered may be what declares it.
		whole := New(graph)
		missing := fmt.Errorf("there is no Application %q; omit --application to see the others: %s", name, whole.FormatSummary())
		return nil, errors.Join(append(whole.Errors, missing)...)
	}
	if len(matches) > 1 {
		return nil, fmt.Errorf("%d Applications are named %q, at %s and %s: add the namespace, or pass a narrower path",
			len(matches), name, matches[0].Object.Position, matches[1].Object.Position)
	}
	r := &Report{skipped: matches[0].Skipped}
	r.addApplication(matches[0])
	for _, entry := range graph.NotRendered {
		if matches[0].Incomplete && entry.Application == matches[0] && entry.Kind == application.KindApplication.Kind {
			r.NotRendered = append(r.NotRendered, entry)
		}
	}
	return r, nil
}

func (r *Report) addApplication(app *application.Application) {
	if app.Err != nil {
		r.Errors = append(r.Errors, &application.Error{Object: app.Object, Parent: app.Parent, Cause: app.Err})
		return
	}
	if !app.Incomplete {
		r.applicationCount++
	}
	owner := fmt.Sprintf("Application: %s, cluster: %s", app.Name, app.Cluster.ID())
	if namespace := app.Spec.Destination.Namespace; namespace != "" {
		owner += ", namespace: " + namespace
	}
	for _, object := range app.Objects {
		r.documents = append(r.documents, document{object, owner})
	}
}

// WriteManifests writes each object as a YAML document, below comments that name its Application and its file.
func (r *Report) WriteManifests(out io.Writer) error {
	writer := bufio.NewWriter(out) // It keeps the first write error for Flush.
	for _, d := range r.documents {
		data, err := objectyaml.Marshal(d.object.Object)
		if err != nil {
			return d.object.Errorf("%v", err)
		}
		fmt.Fprintln(writer, "---")
		if d.owner != "" {
			fmt.Fprintln(writer, "#", terminal.Escape(d.owner))
		}
		fmt.Fprintf(writer, "# Source: %s\n%s", terminal.Escape(d.object.File), data)
	}
	return writer.Flush()
}

// ListMessages returns a line for each skipped file, each thing that was not rendered, and each error.
func (r *Report) ListMessages() []string {
	var lines []string
	for _, file := range r.skipped {
		lines = append(lines, fmt.Sprintf("warning: %s: %s", file.Path, file.Message()))
	}
	for _, entry := range r.NotRendered {
		lines = append(lines, fmt.Sprintf("not rendered: %s: %s %s: %s", entry.Position, entry.Kind, entry.Name, entry.Message))
	}
	for _, err := range r.Errors {
		lines = append(lines, "error: "+strings.ReplaceAll(err.Error(), "\n", "; "))
	}
	return lines
}

// FormatSummary returns the last line of the output.
func (r *Report) FormatSummary() string {
	return fmt.Sprintf("%s, %s rendered, %d not rendered, %s", message.FormatCount(len(r.documents), "object"),
		message.FormatCount(r.applicationCount, "Application"), len(r.NotRendered), message.FormatCount(len(r.Errors), "error"))
}
