package main

import (
	"runtime"
	"time"

	"github.com/spf13/cobra"

	"github.com/capstan-gitops/capstan/controller/operator"
	"github.com/capstan-gitops/capstan/controller/operator/ledgers"
	"github.com/capstan-gitops/capstan/internal/operator/operatorflags"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

func newOperatorCommand() *cobra.Command {
	options := operator.Options{Settings: view.DefaultSettings()}
	var daemon daemonFlags
	cmd := &cobra.Command{
		Use:   "operator",
		Short: "Run the operator",
		Long: `Runs the admission webhook and the controllers for capsule.clastix.io/v1beta2.
See docs/reference/operator.md.`,
		Example: `  # In a cluster, kustomize/operator runs this:
  capstan operator

  # Outside a cluster, pass the URL at which the API server reaches the webhook:
  capstan operator --kubeconfig capstan.kubeconfig --webhook-url https://127.0.0.1:9443`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			config, err := daemon.initialize()
			if err != nil {
				return err
			}
			if options.ProfileAddress == "" {
				runtime.MemProfileRate = 0 // Without the pprof endpoint, the samples are never read.
			}
			return operator.Run(cmd.Context(), config, options)
		},
	}
	daemon.addTo(cmd)
	flags := cmd.Flags()
	operatorflags.AddFlags(flags, &options.Settings)
	flags.IntVar(&options.Workers, "workers", 8, "number of objects that each controller reconciles concurrently")
	flags.StringVar(&options.WebhookAddress, "webhook-address", ":9443", "address that the webhook listens on")
	flags.StringVar(&options.WebhookURL, "webhook-url", "", "URL at which the API server reaches the webhook, instead of the Service")
	flags.StringVar(&options.WebhookClientCA, "webhook-client-ca", "",
		"PEM file of the CA that signs the API server's client certificate, which the webhook then requires")
	flags.StringVar(&options.MetricsAddress, "metrics-address", ":8080", "address for /metrics, or 0 for none")
	flags.BoolVar(&options.MetricsSecure, "metrics-secure", true, metricsSecureUsage)
	flags.StringVar(&options.ProbeAddress, "probe-address", ":10080", "address for /healthz and /readyz")
	flags.StringVar(&options.ProfileAddress, "pprof-address", "", "address for /debug/pprof")
	flags.DurationVar(&options.CertificatePeriod, "certificate-period", 90*24*time.Hour, "how long each webhook certificate is served")
	flags.DurationVar(&options.LeaseDuration, "lease-duration", 15*time.Second, "how long the leader keeps its Lease without renewing it")
	flags.DurationVar(&options.HoldLifetime, "hold-lifetime", ledgers.DefaultHoldLifetime,
		"how long quota stays reserved for an admitted write that is not stored; below the API server's 34s deadline, limits can be overshot")
	return cmd
}
