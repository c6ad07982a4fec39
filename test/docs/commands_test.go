package docs

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	shellBlockPattern   = regexp.MustCompile("(?ms)^ *```(?:sh|bash)\n(.*?)^ *```")
	consoleBlockPattern = regexp.MustCompile("(?ms)^ *```console\n(.*?)^ *```")
	promptLinePattern   = regexp.MustCompile(`(?m)^ *\$ (.*)$`)
	workflowPattern     = regexp.MustCompile(`(?m)^ +(?:run: )?((?:capstan|luatest) .*)$`)
	commentPattern      = regexp.MustCompile(`(?m)(^|\s)#.*$`)
	separatorPattern    = regexp.MustCompile("[\n|;&()'`]")
	assignmentPattern   = regexp.MustCompile(`^[A-Z_]+=`)
	makeTargetPattern   = regexp.MustCompile(`(?m)^([a-z0-9-]+):`)
)

func TestDocumentedCommandsExist(t *testing.T) {
	checker := newCommandChecker(t)
	scripts := map[string][]string{}
	for _, name := range listFiles(t, ".", ".md") {
		scripts[name] = listScripts(readFile(t, name))
		for _, flag := range listTableKeys(readMarkdown(t, name), "Flag") {
			if err := checker.checkFlagOfAnyCommand(flag); err != nil {
				t.Errorf("%s: %v", name, err)
			}
		}
	}
	for _, name := range []string{"examples/ci/capstan.yaml", "examples/fleet/.github/workflows/capstan.yaml"} {
		scripts[name] = listMatches(workflowPattern, readFile(t, name))
	}
	for path, help := range checker.helps {
		scripts[path+" --help"] = []string{help.examples}
	}
	for _, name := range slices.Sorted(maps.Keys(scripts)) {
		for _, script := range scripts[name] {
			if err := checker.checkScript(script); err != nil {
				t.Errorf("%s: %v", name, err)
			}
		}
	}
}

func TestCommandCheckerFindsErrors(t *testing.T) {
	checker := newCommandChecker(t)
	for markdown, expected := range map[string]string{
		"`capstan plans .`":                  `no subcommand "plans"`,
		"`capstan action show tenant/solar`": `no subcommand "show"`,
		"`capstan plan . --prune`":           "no flag --prune",
		"`render --base`":                    "no flag --base",
		"`luatest -x`":                       "no flag -x",
		"`make build tests`":                 `no target "tests"`,
		"```sh\nA=b bin/capstan-sandbox up \\\n  --path=x\n```":   "no flag --path",
		"```sh\nsh -c 'ip link set lo up && make peers'\n```":     `no target "peers"`,
		"```console\n$ cat x | capstan health --file -\n```":      "no flag --file",
		"```sh\nmake soak SOAK_SEED=7  # make it longer\n```":     "",
		"```console\n$ capstan status\ncapstan is running\n```":   "",
		"`capstan action run cordon tenant/solar -n x --dry-run`": "",
	} {
		var err error
		for _, script := range listScripts(markdown) {
			err = errors.Join(err, checker.checkScript(script))
		}
		if (err == nil) != (expected == "") || !strings.Contains(fmt.Sprint(err), expected) {
			t.Errorf("checking %q returned the error %v, expected %q", markdown, err, expected)
		}
	}
}

// listScripts returns the shell blocks of a page, the commands of its console blocks, and its code spans.
func listScripts(markdown string) []string {
	scripts := listMatches(shellBlockPattern, markdown)
	for _, block := range listMatches(consoleBlockPattern, markdown) {
		scripts = append(scripts, listMatches(promptLinePattern, block)...)
	}
	return append(scripts, listMatches(codeSpanPattern, fencedCodePattern.ReplaceAllString(markdown, ""))...)
}

// A commandChecker compares commands with the help of the programs in bin/, and with the Makefile.
type commandChecker struct {
	// helps is indexed by command path, such as "capstan action run".
	helps       map[string]commandHelp
	makeTargets []string
}

func newCommandChecker(t *testing.T) commandChecker {
	return commandChecker{helps: readHelps(t), makeTargets: listMatches(makeTargetPattern, readFile(t, "Makefile"))}
}

// checkScript checks each command of script that runs make or one of the programs. It ignores all others.
func (c commandChecker) checkScript(script string) error {
	script = strings.ReplaceAll(commentPattern.ReplaceAllString(script, ""), "\\\n", " ")
	var errs []error
	for _, command := range separatorPattern.Split(script, -1) {
		words := slices.DeleteFunc(strings.Fields(command), assignmentPattern.MatchString)
		if len(words) < 2 {
			continue
		}
		if err := c.checkCommand(strings.TrimPrefix(words[0], "bin/"), words[1:]); err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", strings.TrimSpace(command), err))
		}
	}
	return errors.Join(errs...)
}

func (c commandChecker) checkCommand(program string, args []string) error {
	_, isProgram := c.helps[program]
	_, isSubcommand := c.helps["capstan "+program]
	switch {
	case program == "make":
		return c.checkMakeTargets(args)
	case isProgram:
		return c.checkArguments(program, args)
	case isSubcommand && isFlag(args[0]): // Prose abbreviates `capstan plan --base` to `plan --base`.
		return c.checkArguments("capstan "+program, args)
	}
	return nil
}

func (c commandChecker) checkMakeTargets(args []string) error {
	for _, arg := range args {
		if !isFlag(arg) && !slices.Contains(c.makeTargets, arg) {
			return fmt.Errorf("the Makefile has no target %q", arg)
		}
	}
	return nil
}

func (c commandChecker) checkArguments(path string, args []string) error {
	help := c.helps[path]
	if len(help.subcommands) > 0 && len(args) > 0 && !isFlag(args[0]) {
		if !slices.Contains(help.subcommands, args[0]) {
			return fmt.Errorf("%s has no subcommand %q", path, args[0])
		}
		return c.checkArguments(path+" "+args[0], args[1:])
	}
	for _, arg := range args {
		flag, _, _ := strings.Cut(arg, "=")
		if isFlag(flag) && !slices.Contains(help.flags, flag) {
			return fmt.Errorf("%s has no flag %s", path, flag)
		}
	}
	return nil
}

// checkFlagOfAnyCommand checks a table key such as "--junit FILE", which does not name its command.
func (c commandChecker) checkFlagOfAnyCommand(key string) error {
	flag, _, _ := strings.Cut(strings.Fields(key)[0], "=")
	for _, help := range c.helps {
		if slices.Contains(help.flags, flag) {
			return nil
		}
	}
	return fmt.Errorf("no command has the flag %s", flag)
}

func isFlag(arg string) bool { return strings.HasPrefix(arg, "-") && arg != "-" }
