package status

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	enginehealth "github.com/argoproj/argo-cd/gitops-engine/v3/pkg/health"

	"github.com/capstan-gitops/capstan/internal/cli/table"
	"github.com/capstan-gitops/capstan/internal/kube/message"
	"github.com/capstan-gitops/capstan/internal/kube/resourcequota"
)

// maxListedNames bounds the names in one cell.
const maxListedNames = 5

// Text returns a table for each non-empty list of r, and one for the operator unless it is Healthy.
func (r Report) Text() string {
	operator := table.NewTable("OPERATOR", "HEALTH", "MESSAGE")
	if item := r.Operator; item != nil && item.Status != enginehealth.HealthStatusHealthy {
		operator.AddRow(path.Join(item.Namespace, item.Name), string(item.Status), item.Message)
	}

	tenants := table.NewTable("TENANT", "HEALTH", "NAMESPACES", "MESSAGE")
	for _, tenant := range r.Tenants {
		count := strconv.Itoa(len(tenant.Namespaces))
		if len(tenant.Usage) > 0 {
			count = table.FormatUsage(tenant.Usage[0].Used, tenant.Usage[0].Limit)
		}
		tenants.AddRow(tenant.Name, string(tenant.Status), count, tenant.Message)
	}

	pools := table.NewTable("POOL", "HEALTH", "RESOURCE", "CLAIMED", "LEFT", "MESSAGE")
	for _, pool := range r.Pools {
		pools.AddGroup([]string{pool.Name, string(pool.Status)}, formatUsageRows(pool.Usage), pool.Message)
	}

	shares := table.NewTable("SHARE OF POOL", "TENANT", "RESOURCE", "CLAIMED", "LEFT")
	for _, share := range r.Shares {
		shares.AddGroup([]string{share.Pool, share.Tenant}, formatUsageRows(share.Usage))
	}

	claims := table.NewTable("CLAIM", "HEALTH", "POOL", "AMOUNTS", "POOL CAN STILL GIVE", "MESSAGE")
	for _, claim := range r.Claims {
		claims.AddRow(path.Join(claim.Namespace, claim.Name), string(claim.Status), claim.Pool,
			resourcequota.FormatResourceList(claim.Claim), resourcequota.FormatResourceList(claim.Available), claim.Message)
	}

	quotas := table.NewTable("QUOTA", "HEALTH", "RESOURCE", "USED", "LEFT", "MESSAGE")
	for _, quota := range r.Quotas {
		name := strings.TrimSpace(quota.Kind + " " + path.Join(quota.Namespace, quota.Name) + " " + quota.Field)
		quotas.AddGroup([]string{name, string(quota.Status)}, formatUsageRows(quota.Usage), quota.Message)
	}

	replications := table.NewTable("REPLICATION", "HEALTH", "MESSAGE")
	for _, item := range r.Replications {
		replications.AddRow(item.Kind+" "+path.Join(item.Namespace, item.Name), string(item.Status), item.Message)
	}

	text := table.JoinBlocks(tenants.Text(), formatNamespaces(r.Namespaces), formatStranded(r.Stranded), pools.Text(), shares.Text(),
		claims.Text(), quotas.Text(), replications.Text(), formatRules(r.Rules), formatUnreadable(r.Unreadable))
	return table.JoinBlocks(operator.Text(), cmp.Or(text, "No tenants, pools, claims, quotas or replications.\n"))
}

// formatUsageRows returns a row for each resource, or one empty row if there is none.
func formatUsageRows(usages []Usage) [][]string {
	if len(usages) == 0 {
		return [][]string{{"", "", ""}}
	}
	var rows [][]string
	for _, usage := range usages {
		rows = append(rows, []string{usage.Resource, table.FormatUsage(usage.Used, usage.Limit), usage.Available.String()})
	}
	return rows
}

func formatNamespaces(namespaces []Namespace) string {
	textTable := table.NewTable("NAMESPACE", "TENANT", "STATE")
	for _, namespace := range namespaces {
		state := "active"
		if namespace.IsTerminating {
			state = "terminating"
		} else if namespace.Cordon != nil {
			state = namespace.Cordon.String()
		}
		textTable.AddRow(namespace.Name, namespace.Tenant, state)
	}
	return textTable.Text()
}

func formatStranded(namespaces []StrandedNamespace) string {
	textTable := table.NewTable("STRANDED NAMESPACE", "MISSING TENANT", "STILL HOLDS", "REMEDY")
	for _, namespace := range namespaces {
		counts := formatOptionalCount(namespace.PodCount, "Pod") + ", " + formatOptionalCount(namespace.VolumeClaimCount, "PersistentVolumeClaim")
		rows := [][]string{{counts}}
		for _, pool := range slices.Sorted(maps.Keys(namespace.Grants)) {
			rows = append(rows, []string{resourcequota.FormatResourceList(namespace.Grants[pool]) + " of pool " + pool})
		}
		textTable.AddGroup([]string{namespace.Name, namespace.Tenant}, rows,
			"restore the Tenant, relabel the namespace, or delete it with all its data: kubectl delete namespace "+namespace.Name)
	}
	return textTable.Text()
}

func formatOptionalCount(count *int, kind string) string {
	if count == nil {
		return kind + "s not readable"
	}
	return message.FormatCount(*count, kind)
}

func formatRules(rules []Rule) string {
	textTable := table.NewTable("RULE", "NAMESPACES", "VALUE")
	for _, rule := range rules {
		namespaces := "all"
		if rule.Namespaces != nil {
			namespaces = cmp.Or(message.Join(rule.Namespaces, ", ", maxListedNames), "none")
		}
		textTable.AddRow(rule.Tenant+" "+rule.Field, namespaces, formatFlow(rule.Value))
	}
	return textTable.Text()
}

func formatUnreadable(descriptions []string) string {
	if len(descriptions) == 0 {
		return ""
	}
	return "Not shown, because your roles do not allow reading it: " + message.Join(descriptions, ", ", maxListedNames) + "\n"
}
