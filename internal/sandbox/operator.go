package sandbox

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
)

// The operator's ServiceAccount, as defined in kustomize/operator.
const (
	OperatorNamespace      = "capstan-system"
	operatorServiceAccount = "capstan"
	OperatorUser           = "system:serviceaccount:" + OperatorNamespace + ":" + operatorServiceAccount
)

// These duplicate package api/v1beta2, so that a change to that package does not relink the large sandbox binary.
var (
	capsuleGroupVersion   = schema.GroupVersion{Group: "capsule.clastix.io", Version: "v1beta2"}
	configurationResource = capsuleGroupVersion.WithResource("capsuleconfigurations")
	tenantResource        = capsuleGroupVersion.WithResource("tenants")
)

func (s *sandbox) startOperator(ctx context.Context) error {
	capstanPath, err := findCapstan()
	if err != nil {
		return err
	}
	token, err := CreateServiceAccountToken(ctx, s.admin, OperatorNamespace, operatorServiceAccount)
	if err != nil {
		return fmt.Errorf("get the operator's token: %w", err)
	}
	kubeconfig := s.dir.path("operator.kubeconfig")
	if err := WriteKubeconfig(kubeconfig, s.newRESTConfig(token), OperatorNamespace); err != nil {
		return err
	}

	replicas := s.ports.allocateEndpoints(s.Replicas)
	if len(replicas) > 1 {
		if err := s.startBalancer(replicas); err != nil {
			return fmt.Errorf("start the webhook balancer: %w", err)
		}
	}
	var processes []process
	for i, replica := range replicas {
		processes = append(processes, process{name: GetOperatorName(i), stopSignal: syscall.SIGTERM, command: append([]string{
			capstanPath, "operator",
			"--kubeconfig", kubeconfig,
			"--webhook-address", replica.Webhook,
			"--webhook-url", "https://" + s.ports.webhook(),
			"--metrics-address", replica.Metrics,
			"--probe-address", replica.Probe,
		}, s.OperatorFlags...)})
	}
	s.superviseProcesses(processes...)

	replicasJSON, err := json.Marshal(replicas)
	if err != nil {
		return err
	}
	return writeFileAtomically(s.dir.Replicas(), replicasJSON)
}

// CreateServiceAccountToken requests a token for the ServiceAccount namespace/name that is valid for credentialLifetime.
func CreateServiceAccountToken(ctx context.Context, client kubernetes.Interface, namespace, name string) (string, error) {
	request := &authenticationv1.TokenRequest{
		Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: new(int64(credentialLifetime.Seconds()))},
	}
	request, err := client.CoreV1().ServiceAccounts(namespace).CreateToken(ctx, name, request, metav1.CreateOptions{})
	if err != nil {
		return "", err
	}
	return request.Status.Token, nil
}

func findCapstan() (string, error) {
	executable, err := os.Executable()
	if err != nil {
		return "", err
	}
	if adjacentPath, err := exec.LookPath(filepath.Join(filepath.Dir(executable), "capstan")); err == nil {
		return adjacentPath, nil
	}
	path, err := exec.LookPath("capstan")
	if err != nil {
		return "", fmt.Errorf("capstan is not in %s or on PATH: install it, or pass --no-operator", filepath.Dir(executable))
	}
	return path, nil
}

// waitForOperator waits until every replica and the CapsuleConfiguration are ready, and a dry-run Tenant is admitted.
func (s *sandbox) waitForOperator(ctx context.Context) error {
	for i, replica := range s.ports.allocateEndpoints(s.Replicas) {
		if err := waitUntil(ctx, GetOperatorName(i), func() error { return replica.CheckReady(ctx) }); err != nil {
			return err
		}
	}
	client, err := dynamic.NewForConfig(s.adminConfig)
	if err != nil {
		return err
	}
	if err := waitUntil(ctx, "the CapsuleConfiguration", func() error {
		configuration, err := client.Resource(configurationResource).Get(ctx, "default", metav1.GetOptions{})
		if err != nil {
			return err
		}
		_, err = CheckCondition(configuration, "Ready", metav1.ConditionTrue)
		return err
	}); err != nil {
		return err
	}
	probeTenant := &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": capsuleGroupVersion.String(),
		"kind":       "Tenant",
		"metadata":   map[string]any{"name": "sandboxprobe"},
		"spec":       map[string]any{"owners": []any{map[string]any{"kind": "User", "name": "probe-owner"}}},
	}}
	return waitUntil(ctx, "the webhook", func() error {
		return applyObject(ctx, client.Resource(tenantResource), probeTenant, metav1.DryRunAll)
	})
}

// CheckCondition returns the condition of object with conditionType. It returns an error if the condition is missing,
// its observedGeneration is not the object's generation, or its status is not expected.
func CheckCondition(object *unstructured.Unstructured, conditionType string, expected metav1.ConditionStatus) (metav1.Condition, error) {
	var typed struct {
		Status struct {
			Conditions []metav1.Condition `json:"conditions"`
		} `json:"status"`
	}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &typed); err != nil {
		return metav1.Condition{}, err
	}
	name := object.GetKind() + " " + object.GetName()
	condition := meta.FindStatusCondition(typed.Status.Conditions, conditionType)
	switch {
	case condition == nil:
		return metav1.Condition{}, fmt.Errorf("%s has no condition %s, only %v", name, conditionType, typed.Status.Conditions)
	case condition.ObservedGeneration != object.GetGeneration():
		return *condition, fmt.Errorf("%s has generation %d, but its condition %s has observedGeneration %d",
			name, object.GetGeneration(), conditionType, condition.ObservedGeneration)
	case condition.Status != expected:
		return *condition, fmt.Errorf("%s has %s=%s (%s: %s)", name, conditionType, condition.Status, condition.Reason, condition.Message)
	default:
		return *condition, nil
	}
}

// CheckReady returns an error unless the replica's /readyz endpoint returns status 200.
func (e Endpoints) CheckReady(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, time.Second) // The kubelet's default probe timeout.
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+e.Probe+"/readyz", nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("/readyz returned %s: %s", response.Status, body)
	}
	return nil
}
