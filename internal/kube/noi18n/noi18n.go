// Package noi18n keeps kubectl's packages, which gitops-engine imports, from unpacking the translations of their help texts at
// every start. A blank import is enough: packages are initialized in the order of their paths, and this one sorts before k8s.io.
package noi18n

import "k8s.io/kubectl/pkg/util/i18n"

func init() {
	_ = i18n.SetLoadTranslationsFunc(func() error { return nil }) // It fails only if they have been loaded.
}
