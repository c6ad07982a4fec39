package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/capstan-gitops/capstan/internal/argocd/health"
	"github.com/capstan-gitops/capstan/internal/cli/planreport"
	"github.com/capstan-gitops/capstan/internal/gitops/application"
	"github.com/capstan-gitops/capstan/internal/gitops/plan"
	"github.com/capstan-gitops/capstan/internal/gitops/source"
	"github.com/capstan-gitops/capstan/test/harness"
)

// BenchmarkPlan measures how the duration of a plan, and of its rendering alone, grows with the number of plain manifests.
func BenchmarkPlan(b *testing.B) {
	const labelTransformer = "labels: [{pairs: {example.com/cluster: prod}}]\n"
	for _, tc := range []struct {
		name, kustomization string
		tenantCount         int
	}{
		{"plain", "", 1000},
		{"plain", "", 10_000},
		// 10,000 objects are the limit for a build that transforms them.
		{"kustomize", labelTransformer, 100},
		{"kustomize", labelTransformer, 1000},
	} {
		tenantCount := tc.tenantCount
		b.Run(fmt.Sprintf("%s/tenants=%d", tc.name, tenantCount), func(b *testing.B) {
			dir := writePlanRepository(b, tenantCount, tc.kustomization)
			var renderDuration, planDuration time.Duration
			for b.Loop() {
				runtime.GC()
				startTime := time.Now()
				contents, err := source.RenderDir(b.Context(), dir, source.Options{})
				harness.Must(b, err)
				renderDuration += time.Since(startTime)
				report, err := plan.Run(plan.Input{
					Graph:         &application.Graph{Roots: contents},
					Author:        plan.NewUserInfo(plan.DefaultUser),
					HealthChecker: health.New(nil),
				})
				harness.Must(b, err)
				text := planreport.FormatText(report)
				planDuration += time.Since(startTime)
				if report.Err() != nil || len(report.Tenants) != tenantCount || len(report.Objects) != 10*tenantCount {
					b.Fatalf("the plan has errors or unexpected object counts:\n%s", text[len(text)-2000:])
				}
			}
			b.ReportMetric(renderDuration.Seconds()/float64(b.N), "render-s")
			b.ReportMetric(planDuration.Seconds()/float64(b.N), "plan-s")
		})
	}
}

// writePlanRepository writes a file of ten objects for each tenant. In every
// hundredth file, a ResourcePool replaces the Service.
func writePlanRepository(b *testing.B, tenantCount int, kustomization string) string {
	dir := b.TempDir()
	writeFile := func(name, content string) {
		harness.Must(b, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	var files []string
	for i := range tenantCount {
		content := planTenant + strings.ReplaceAll(planNamespace, "STAGE", "dev") +
			strings.ReplaceAll(planNamespace, "STAGE", "prod") + planApplication
		if i%100 == 0 {
			content += planPool
		} else {
			content += planService
		}
		name := fmt.Sprintf("team%d", i)
		files = append(files, name+".yaml")
		writeFile(files[i], strings.NewReplacer("TENANT", name, "POOL", fmt.Sprintf("pool%d", i/100)).Replace(content))
	}
	if kustomization != "" {
		writeFile("kustomization.yaml", kustomization+"resources: ["+strings.Join(files, ", ")+"]\n")
	}
	return dir
}

const planPool = `---
apiVersion: capsule.clastix.io/v1beta2
kind: ResourcePool
metadata:
  name: POOL
spec:
  selectors:
    - matchLabels:
        example.com/pool: POOL
  quota:
    hard:
      requests.cpu: "400"
      requests.memory: 800Gi
`

const planTenant = `apiVersion: capsule.clastix.io/v1beta2
kind: Tenant
metadata:
  name: TENANT
spec:
  owners:
    - kind: Group
      name: TENANT-owners
  namespaceOptions:
    quota: 5
    additionalMetadataList:
      - labels:
          example.com/pool: POOL
`

const planNamespace = `---
apiVersion: v1
kind: Namespace
metadata:
  name: TENANT-STAGE
  labels:
    capsule.clastix.io/tenant: TENANT
  annotations:
    argocd.argoproj.io/sync-options: Prune=confirm
---
apiVersion: capsule.clastix.io/v1beta2
kind: ResourcePoolClaim
metadata:
  name: compute
  namespace: TENANT-STAGE
spec:
  pool: POOL
  claim:
    requests.cpu: "2"
    requests.memory: 4Gi
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: settings
  namespace: TENANT-STAGE
data:
  stage: STAGE
  url: https://TENANT-STAGE.example.com
`

const planService = `---
apiVersion: v1
kind: Service
metadata:
  name: web
  namespace: TENANT-prod
spec:
  selector:
    app: web
  ports:
    - port: 80
      targetPort: 8080
`

const planApplication = `---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: web
  namespace: TENANT-prod
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  namespace: TENANT-prod
spec:
  replicas: 3
  selector:
    matchLabels:
      app: web
  template:
    metadata:
      labels:
        app: web
    spec:
      serviceAccountName: web
      containers:
        - name: web
          image: registry.example.com/web:1.0
          ports:
            - containerPort: 8080
          resources:
            requests:
              cpu: 500m
              memory: 512Mi
`
