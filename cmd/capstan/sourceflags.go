package main

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/capstan-gitops/capstan/internal/gitops/source"
)

// addSourceFlags adds the options of a chart and of a directory, under the names that Argo CD's CLI has for them.
// The result is complete once the flags are parsed.
func addSourceFlags(cmd *cobra.Command) source.Spec {
	helm := &source.HelmSpec{}
	directory := &source.DirectorySpec{}
	flags := cmd.Flags()
	addAssignmentFlag := func(flag, usage string, assign func(name, value string)) {
		flags.Func(flag, usage, func(assignment string) error {
			name, value, found := strings.Cut(assignment, "=")
			if !found || name == "" {
				return errors.New("expected NAME=VALUE")
			}
			assign(name, value)
			return nil
		})
	}
	addVariableFlags := func(prefix, description string, variables *[]source.JsonnetVariable) {
		for suffix, valueType := range map[string]string{"-str": "a string", "-code": "code"} {
			addAssignmentFlag(prefix+suffix, fmt.Sprintf("Jsonnet %s `NAME=VALUE`, as %s", description, valueType), func(name, value string) {
				*variables = append(*variables, source.JsonnetVariable{Name: name, Value: value, Code: suffix == "-code"})
			})
		}
	}

	flags.StringArrayVar(&helm.ValueFiles, "values", nil, "Helm values `file` in the repository, relative to the chart")
	flags.Func("values-literal-file", "Helm values `file` on this machine, which overrides --values", func(name string) error {
		data, err := os.ReadFile(name)
		helm.Values = string(data)
		return err
	})
	flags.BoolVar(&helm.IgnoreMissingValueFiles, "ignore-missing-value-files", false, "skip a file of --values that does not exist")
	addAssignmentFlag("helm-set", "Helm value `NAME=VALUE`", func(name, value string) {
		helm.Parameters = append(helm.Parameters, source.HelmParameter{Name: name, Value: value})
	})
	addAssignmentFlag("helm-set-string", "Helm value `NAME=VALUE`, as a string", func(name, value string) {
		helm.Parameters = append(helm.Parameters, source.HelmParameter{Name: name, Value: value, ForceString: true})
	})
	addAssignmentFlag("helm-set-file", "Helm value `NAME=PATH`, from a file in the repository", func(name, path string) {
		helm.FileParameters = append(helm.FileParameters, source.FileParameter{Name: name, Path: path})
	})
	flags.StringVar(&helm.ReleaseName, "release-name", "", "Helm release `name` (default: --name)")
	flags.BoolVar(&helm.SkipCRDs, "helm-skip-crds", false, "omit the chart's crds directory")
	flags.BoolVar(&helm.SkipSchemaValidation, "helm-skip-schema-validation", false, "do not validate values against the chart's schema")

	flags.StringVar(&directory.Include, "directory-include", "", "read only the files that match this `pattern`")
	flags.StringVar(&directory.Exclude, "directory-exclude", "", "ignore the files that match this `pattern`")
	addVariableFlags("jsonnet-ext-var", "external variable", &directory.Jsonnet.ExtVars)
	addVariableFlags("jsonnet-tla", "top-level argument", &directory.Jsonnet.TLAs)
	flags.StringArrayVar(&directory.Jsonnet.Libs, "jsonnet-libs", nil, "`directory` of Jsonnet imports, relative to the repository")
	return source.Spec{Helm: helm, Directory: directory}
}

// addGitCredentialFlags returns a function that reads the credentials. Secrets come from files, because other users can
// read a process's arguments.
func addGitCredentialFlags(cmd *cobra.Command) func() (source.Credentials, error) {
	flags := cmd.Flags()
	username := flags.String("git-username", "", "user for HTTPS, if the server requires a specific one")
	token := flags.String("git-token-file", "", "`file` with a token or password for HTTPS")
	ca := flags.String("git-ca-file", "", "`file` with additional CA certificates for HTTPS")
	key := flags.String("git-ssh-key-file", "", "`file` with a private key for SSH (default: the SSH agent)")
	knownHosts := flags.String("git-known-hosts-file", "", "`file` with the SSH server's key (default: ~/.ssh/known_hosts)")
	return func() (source.Credentials, error) {
		var errs []error
		readFile := func(path, fallback string) []byte {
			if path == "" {
				return []byte(fallback)
			}
			data, err := os.ReadFile(path)
			errs = append(errs, err)
			return data
		}
		credentials := source.Credentials{
			Username:   *username,
			Password:   strings.TrimSpace(string(readFile(*token, os.Getenv("CAPSTAN_GIT_TOKEN")))),
			CA:         readFile(*ca, ""),
			SSHKey:     readFile(*key, ""),
			KnownHosts: readFile(*knownHosts, ""),
		}
		return credentials, errors.Join(errs...)
	}
}
