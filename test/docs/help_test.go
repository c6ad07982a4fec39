package docs

import (
	"fmt"
	"io/fs"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
)

// The help is read from the executables, because package main cannot be imported.

var programs = []string{"capstan", "capstan-sandbox", "luatest"}

var (
	subcommandPattern = regexp.MustCompile(`(?m)^  (\S+)`)
	flagLinePattern   = regexp.MustCompile(`(?m)^ +((?:-\w, )?--[\w-]+)`)
)

// commandHelp is the parsed output of --help.
type commandHelp struct {
	subcommands []string
	// flags has both the long and the short names, with their dashes.
	flags    []string
	examples string
}

var loadHelps = sync.OnceValues(func() (map[string]commandHelp, error) {
	helps := map[string]commandHelp{}
	for _, program := range programs {
		if err := addHelp(helps, program); err != nil {
			return nil, err
		}
	}
	return helps, nil
})

// requirePrograms skips the test unless the programs have been built.
func requirePrograms(t *testing.T) {
	t.Helper()
	for _, program := range programs {
		// The Stat call also makes `go test` invalidate its cached result when the executable changes.
		if _, err := fs.Stat(repository, "bin/"+program); err != nil {
			t.Skipf("%v: run `make build` first", err)
		}
	}
}

// readHelps returns the help of every command by its path, such as "capstan action run".
func readHelps(t *testing.T) map[string]commandHelp {
	t.Helper()
	requirePrograms(t)
	helps, err := loadHelps()
	if err != nil {
		t.Fatal(err)
	}
	return helps
}

// addHelp adds the help of the command at path, and of its subcommands, to helps.
func addHelp(helps map[string]commandHelp, path string) error {
	words := strings.Fields(path + " --help")
	output, err := exec.Command(filepath.Join(repositoryDirectory, "bin", words[0]), words[1:]...).CombinedOutput()
	if err != nil {
		return fmt.Errorf("%s --help: %w: %s", path, err, output)
	}
	help := commandHelp{
		subcommands: listMatches(subcommandPattern, getSection(string(output), "Available Commands")),
		examples:    getSection(string(output), "Examples"),
	}
	for _, names := range listMatches(flagLinePattern, string(output)) {
		help.flags = append(help.flags, strings.Split(names, ", ")...)
	}
	help.flags = append(help.flags, "--help")
	helps[path] = help
	for _, subcommand := range help.subcommands {
		if err := addHelp(helps, path+" "+subcommand); err != nil {
			return err
		}
	}
	return nil
}

// getSection returns the indented and empty lines that follow the line "title:".
func getSection(help, title string) string {
	pattern := regexp.MustCompile(`(?m)^` + title + `:\n((?:(?:  .*)?\n)*)`)
	return strings.Join(listMatches(pattern, help), "")
}
