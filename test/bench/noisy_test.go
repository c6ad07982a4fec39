package bench

import (
	"maps"
	"slices"
	"testing"

	"github.com/capstan-gitops/capstan/test/noisy"
)

// BenchmarkNoisyNeighbour reports the quiet tenant's longest wait for each step and for all, and the operator's peak memory.
// The goals are 5 s and 512 MiB.
func BenchmarkNoisyNeighbour(b *testing.B) {
	scenario{run: func(t *benchmarkRun) {
		s := noisy.NewScenario(t, t.cluster, noisy.Full)
		leaseTerm := s.GetLeaseTerm(t)
		load := s.StartLoad(t)
		stepsByName := map[string][]noisy.Step{}
		var allSteps []noisy.Step
		for round := range s.RunRounds(t, load, 10) {
			t.recordAttempt(round.Err())
			for _, step := range round {
				stepsByName[step.Name] = append(stepsByName[step.Name], step)
			}
			allSteps = append(allSteps, round...)
		}
		t.Logf("The noisy tenant's requests:\n%s", load)
		if current := s.GetLeaseTerm(t); current != leaseTerm {
			t.Fatalf("the holder of the Lease is %s, expected %s", current, leaseTerm)
		}
		for _, name := range slices.Sorted(maps.Keys(stepsByName)) {
			t.record(t.summarizeSteps(name, stepsByName[name]))
		}
		longest := t.summarizeSteps("longest wait", allSteps)
		longest.usage = t.readUsage(t.operatorPIDs...)
		t.record(longest)
	}}.runAll(b, capstan)
}

// summarizeSteps returns a result whose duration is that of the slowest step.
func (t *benchmarkRun) summarizeSteps(name string, steps []noisy.Step) result {
	r := result{name: name, implementation: t.implementation, items: len(steps)}
	for _, step := range steps {
		r.seconds = max(r.seconds, step.Duration.Seconds())
		if step.Err != nil {
			r.errors++
		}
	}
	return r
}
