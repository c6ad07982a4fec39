package main

import (
	"log/slog"
	"os"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/capstan-gitops/capstan/internal/kube/shortlived"
)

const metricsSecureUsage = "serve /metrics over HTTPS to authorized clients only; if false, over HTTP to anyone"

// daemonFlags are the flags shared by the long-running commands, operator and gitsync.
type daemonFlags struct {
	kubeconfig string
	logLevel   string
}

func (d *daemonFlags) addTo(cmd *cobra.Command) {
	cmd.Flags().StringVar(&d.kubeconfig, "kubeconfig", "", "kubeconfig file; by default $KUBECONFIG, or the pod's own ServiceAccount")
	cmd.Flags().StringVar(&d.logLevel, "log-level", "info", "debug, info, warn or error")
}

// initialize sends all logs to standard error as JSON, restores the default GOGC, and returns the client configuration.
func (d *daemonFlags) initialize() (*rest.Config, error) {
	var level slog.Level
	if err := level.UnmarshalText([]byte(d.logLevel)); err != nil {
		return nil, err
	}
	logger := logr.FromSlogHandler(slog.NewJSONHandler(os.Stderr, &slog.HandlerOptions{Level: level}))
	log.SetLogger(logger)
	klog.SetLogger(logger)
	shortlived.Revert()

	loadingRules := clientcmd.NewDefaultClientConfigLoadingRules()
	loadingRules.ExplicitPath = d.kubeconfig
	config, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(loadingRules, nil).ClientConfig()
	if err != nil {
		return nil, err
	}
	config.QPS = -1 // Rely on API Priority and Fairness instead of client-side rate limiting.
	return config, nil
}
