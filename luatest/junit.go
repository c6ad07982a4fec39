package luatest

import (
	"encoding/xml"
	"io"
	"strconv"
	"strings"
)

type junitReport struct {
	XMLName  xml.Name      `xml:"testsuites"`
	Tests    int           `xml:"tests,attr"`
	Failures int           `xml:"failures,attr"`
	Suites   []*junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Cases    []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	File    string        `xml:"file,attr,omitempty"`
	Line    int           `xml:"line,attr,omitempty"`
	Seconds string        `xml:"time,attr"`
	Failure *junitFailure `xml:"failure"`
	Printed string        `xml:"system-out,omitempty"`
}

type junitFailure struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// WriteJUnit writes the results as JUnit XML, with a test suite for each file.
func (r *Report) WriteJUnit(w io.Writer) error {
	report := junitReport{Tests: len(r.Results), Failures: r.Failed}
	byFile := map[string]*junitSuite{}
	for _, result := range r.Results {
		fileSuite := byFile[result.File]
		if fileSuite == nil {
			fileSuite = &junitSuite{Name: result.File}
			byFile[result.File] = fileSuite
			report.Suites = append(report.Suites, fileSuite)
		}
		entry := junitCase{
			Name: result.Name, Class: result.File, File: result.File, Line: result.Line,
			Seconds: strconv.FormatFloat(result.Duration.Seconds(), 'f', 6, 64), Printed: result.Printed,
		}
		if result.Failed() {
			summary, _, _ := strings.Cut(result.Failure, "\n")
			entry.Failure = &junitFailure{Message: summary, Text: result.Failure}
			fileSuite.Failures++
		}
		fileSuite.Tests++
		fileSuite.Cases = append(fileSuite.Cases, entry)
	}
	encoded, err := xml.MarshalIndent(report, "", "  ")
	if err != nil {
		return err
	}
	_, err = io.WriteString(w, xml.Header+string(encoded)+"\n")
	return err
}
