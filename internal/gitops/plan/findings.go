package plan

import (
	"errors"
	"fmt"

	"github.com/capstan-gitops/capstan/internal/gitops/plan/simulator"
	"github.com/capstan-gitops/capstan/internal/kube/manifest"
	"github.com/capstan-gitops/capstan/internal/kube/objectkey"
)

func newFinding(severity Severity, it *item, message string) Finding {
	return Finding{Severity: severity, Key: &it.key, Position: it.Position, Message: message, Origin: it.sync.origin}
}

// addFinding adds a finding about the item it, or about the whole cluster if it is nil.
func (p *planner) addFinding(severity Severity, it *item, format string, args ...any) {
	finding := Finding{Severity: severity, Message: fmt.Sprintf(format, args...), Origin: Origin{Cluster: p.clusterName}}
	if it != nil {
		finding = newFinding(severity, it, finding.Message)
	}
	p.report.Findings = append(p.report.Findings, finding)
}

// addFinding adds a finding about the Application of s, or about the whole cluster if s is the sync of the roots.
func (s *appSync) addFinding(severity Severity, format string, args ...any) {
	if isRoots(s) {
		s.planner.addFinding(severity, nil, format, args...)
	} else {
		s.addObjectFinding(severity, s.application.Object, fmt.Sprintf(format, args...))
	}
}

// addObjectFinding adds a finding about an object that need not be an item of s.
func (s *appSync) addObjectFinding(severity Severity, object manifest.Object, message string) {
	s.planner.addFinding(severity, &item{Object: object, sync: s, key: objectkey.FromObject(object.Unstructured)}, "%s", message)
}

func (p *planner) addFindings(severity Severity, it *item, messages []string) {
	for _, message := range messages {
		p.addFinding(severity, it, "%s", message)
	}
}

func (p *planner) addDecisionFindings(it *item, decision simulator.Decision) {
	p.addFindings(Error, it, decision.Denials)
	p.addFindings(Warning, it, decision.Warnings)
	p.addFindings(Unknown, it, decision.Unknowns)
}

// addErrorFindings adds a finding for err, or one for each error that err joins.
func (s *appSync) addErrorFindings(err error) {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		for _, part := range joined.Unwrap() {
			s.addErrorFindings(part)
		}
	} else if manifestErr, ok := errors.AsType[*manifest.Error](err); ok {
		finding := Finding{Severity: Error, Position: manifestErr.Position, Message: manifestErr.Cause, Origin: s.origin}
		s.planner.report.Findings = append(s.planner.report.Findings, finding)
	} else {
		s.addFinding(Error, "%v", err)
	}
}
