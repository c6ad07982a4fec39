package bench

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"text/tabwriter"

	"github.com/capstan-gitops/capstan/test/harness"
)

// result is one measurement of one benchmarkRun.
type result struct {
	name                         string
	implementation               implementation
	seconds, serverCPUSeconds    float64
	items, errors, reads, writes int
	usage
}

func (r result) rate() float64 { return float64(r.items) / r.seconds }

type results []result

func (all results) filter(name string, impl implementation) results {
	return slices.DeleteFunc(slices.Clone(all), func(r result) bool { return r.name != name || r.implementation != impl })
}

func (all results) median(metric func(result) float64) float64 {
	var values []float64
	for _, r := range all {
		values = append(values, metric(r))
	}
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}

// print writes a row of medians for each measurement and implementation.
func (all results) print(w io.Writer, title string) {
	if len(all) == 0 {
		return
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	const header = "\n%s\toperator\truns\tseconds\titems\titems/s\terrors\tCPU s\tserver CPU s\t" +
		"peak MiB\town MiB\treads\twrites\tagainst capsule\n"
	fmt.Fprintf(table, header, title)
	var names []string
	for _, r := range all {
		if !slices.Contains(names, r.name) {
			names = append(names, r.name)
		}
	}
	for _, name := range names {
		peer := all.filter(name, capsule)
		for _, impl := range []implementation{capstan, capsule, noOperator} {
			runs := all.filter(name, impl)
			if len(runs) == 0 {
				continue
			}
			ratio := ""
			if impl != capsule && len(peer) > 0 && peer.median(result.rate) > 0 {
				ratio = fmt.Sprintf("%.1f times", runs.median(result.rate)/peer.median(result.rate))
			}
			fmt.Fprintf(table, "%s\t%s\t%d\t%.2f\t%.0f\t%.1f\t%.0f\t%.2f\t%.2f\t%.0f\t%.0f\t%.0f\t%.0f\t%s\n", name, impl, len(runs),
				runs.median(func(r result) float64 { return r.seconds }),
				runs.median(func(r result) float64 { return float64(r.items) }),
				runs.median(result.rate),
				runs.median(func(r result) float64 { return float64(r.errors) }),
				runs.median(func(r result) float64 { return r.cpuSeconds }),
				runs.median(func(r result) float64 { return r.serverCPUSeconds }),
				runs.median(func(r result) float64 { return r.peakMiB }),
				runs.median(func(r result) float64 { return r.anonymousMiB }),
				runs.median(func(r result) float64 { return float64(r.reads) }),
				runs.median(func(r result) float64 { return float64(r.writes) }),
				ratio)
		}
	}
	fmt.Fprintln(table)
	table.Flush()
}

func TestRatioComparesMedianRates(t *testing.T) {
	var all results
	for _, seconds := range []float64{9, 1, 2} {
		all = append(all, result{name: "case", implementation: capstan, items: 10, seconds: seconds})
	}
	all = append(all, result{name: "case", implementation: capsule, items: 5, seconds: 4})
	var table strings.Builder
	all.print(&table, "title")
	harness.Must(t, harness.CheckContains(table.String(), "2.00", "4.0 times"))
}
