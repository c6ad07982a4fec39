package bench

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"fmt"
	"os"
	"strconv"
	"testing"

	clientv3 "go.etcd.io/etcd/client/v3"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	"k8s.io/apimachinery/pkg/util/json"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/util/uuid"

	ledgerv1alpha1 "github.com/capstan-gitops/capstan/api/ledger/v1alpha1"
	"github.com/capstan-gitops/capstan/internal/operator/quota"
	"github.com/capstan-gitops/capstan/internal/sandbox"
	"github.com/capstan-gitops/capstan/test/harness"
)

func init() { utilruntime.Must(ledgerv1alpha1.AddToScheme(harness.Scheme)) }

const (
	targetPodCount = 50_000
	// burstSize is the number of Pods that are stored before the ledgers must catch up.
	burstSize = 500
)

// BenchmarkCountedPods measures the leader's peak memory with Pods of 13 KB under a tenant's quota and a custom quota. It measures
// at a quarter of CAPSTAN_BENCH_PODS and at all of them, and extrapolates to targetPodCount. Each peak is the higher of
// the leader that watched the Pods appear and its successor, which lists them.
func BenchmarkCountedPods(b *testing.B) {
	podCount, err := strconv.Atoi(cmp.Or(os.Getenv("CAPSTAN_BENCH_PODS"), strconv.Itoa(targetPodCount)))
	if err != nil || podCount < 4 {
		b.Fatal("CAPSTAN_BENCH_PODS must be an integer of at least 4")
	}
	for _, watchList := range []string{"true", "false"} {
		b.Run("WatchList="+watchList, func(b *testing.B) {
			b.Setenv("KUBE_FEATURE_WatchListClient", watchList) // The sandbox passes it to the operator.
			scenario{run: func(t *benchmarkRun) { t.measureCountedPods(podCount/4, podCount) }}.runAll(b, capstan)
		})
	}
}

func (t *benchmarkRun) measureCountedPods(smallCount, largeCount int) {
	tenant := t.createTenant("solar", 100, `resourceQuotas: {items: [{hard: {pods: 1M, requests.cpu: 1M}}]}`)
	addCustomQuota(t, tenant)
	store := newPodStore(t, tenant.Namespaces)
	measurePeak := func(count int) float64 {
		t.measure(fmt.Sprint("watch ", count), func() int { return store.growTo(count - 1) })
		watchingPeak := t.readUsage(t.operatorPIDs...).peakMiB
		t.measure(fmt.Sprint("list ", count), func() int {
			t.restartOperator()
			store.growTo(count) // The new leader has counted all Pods once its ledgers include this one.
			return count
		})
		return max(watchingPeak, t.readUsage(t.operatorPIDs...).peakMiB)
	}
	smallPeak := measurePeak(smallCount)
	largePeak := measurePeak(largeCount)

	perPod := (largePeak - smallPeak) / float64(largeCount-smallCount)
	t.ReportMetric(largePeak, "peak-MiB")
	t.ReportMetric(perPod*1024, "KiB/pod")
	t.ReportMetric(largePeak+perPod*float64(targetPodCount-largeCount), fmt.Sprintf("MiB-at-%d", targetPodCount))
}

// A podStore writes running Pods to etcd, from where the API server serves them like any others.
// Creating each and writing its status through the API server would take most of an hour.
type podStore struct {
	t          *benchmarkRun
	etcd       *clientv3.Client
	template   *corev1.Pod
	namespaces []string
	count      int
}

func newPodStore(t *benchmarkRun, namespaces []string) *podStore {
	etcd, err := clientv3.New(clientv3.Config{Endpoints: []string{t.cluster.Dir.Etcd()}})
	harness.Must(t, err)
	t.Cleanup(func() { etcd.Close() })
	return &podStore{t: t, etcd: etcd, template: createTemplatePod(t), namespaces: namespaces}
}

// createTemplatePod returns the Pod of testdata/pod.yaml with the defaults and managed fields that the API server adds.
func createTemplatePod(t *benchmarkRun) *corev1.Pod {
	manifest, err := os.ReadFile("testdata/pod.yaml")
	harness.Must(t, err)
	pod := new(harness.DecodeYAML[corev1.Pod](t, string(manifest)))
	status := pod.Status.DeepCopy()
	pod.Namespace = metav1.NamespaceDefault
	pod.Annotations[sandbox.AnnotationManualPod] = "true"
	t.cluster.MustCreate(t, pod)
	pod.Status = *status
	harness.Must(t, t.cluster.Status().Update(t.Context(), pod))

	encoded, err := json.Marshal(pod)
	harness.Must(t, err)
	t.ReportMetric(float64(len(encoded)), "bytes/pod")
	pod.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("Pod"))
	pod.ResourceVersion = ""
	return pod
}

// growTo stores Pods until there are count, and waits until both ledgers have counted them. It returns the number that it added.
func (s *podStore) growTo(count int) int {
	addedCount := count - s.count
	for s.count < count {
		s.putPod(s.count)
		s.count++
		if s.count%burstSize == 0 {
			s.waitUntilCounted()
		}
	}
	s.waitUntilCounted()
	return addedCount
}

// putPod uses a transaction for each Pod, since a watch depends on distinct resource versions.
func (s *podStore) putPod(index int) {
	pod := s.template.DeepCopy()
	pod.Namespace = s.namespaces[index%len(s.namespaces)]
	pod.Name = fmt.Sprintf("%s-%.5x", pod.Name, sha256.Sum256([]byte(strconv.Itoa(index))))
	pod.UID = uuid.NewUUID()
	var encoded bytes.Buffer
	harness.Must(s.t, protobuf.NewSerializer(harness.Scheme, harness.Scheme).Encode(pod, &encoded))
	_, err := s.etcd.Put(s.t.Context(), "/registry/pods/"+pod.Namespace+"/"+pod.Name, encoded.String())
	harness.Must(s.t, err)
}

func (s *podStore) waitUntilCounted() {
	var millicores int64
	for _, container := range s.template.Spec.Containers {
		millicores += container.Resources.Requests.Cpu().MilliValue()
	}
	harness.WaitUntilWithTimeout(s.t, waitTimeout, func() error {
		var ledgers ledgerv1alpha1.LedgerList
		if err := s.t.cluster.List(s.t.Context(), &ledgers); err != nil {
			return err
		}
		for _, stored := range ledgers.Items {
			cpu, found := stored.Spec.Observed[corev1.ResourceRequestsCPU]
			if !found {
				cpu = stored.Spec.Observed[quota.UsageResource]
			}
			if cpu.MilliValue() != int64(s.count)*millicores {
				return fmt.Errorf("ledger %s has %s CPUs for %d Pods", stored.Name, &cpu, s.count)
			}
		}
		return nil
	})
}
