package table

import (
	"fmt"
	"math"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
)

const barWidth = 10

// FormatUsage returns a bar and the amounts, such as "█████░░░░░ 5 of 10".
func FormatUsage(used, limit resource.Quantity) string {
	return FormatDemand(used, limit, resource.Quantity{})
}

// FormatDemand is FormatUsage with pending drawn after the end of the bar, on the same scale and at most as wide.
func FormatDemand(used, limit, pending resource.Quantity) string {
	filledWidth := computeFilledWidth(used, limit)
	bar := strings.Repeat("█", filledWidth) + strings.Repeat("░", barWidth-filledWidth)
	if pending.Sign() > 0 {
		ratio := min(pending.AsApproximateFloat64()/limit.AsApproximateFloat64(), 1)
		bar += strings.Repeat("▒", int(math.Ceil(ratio*barWidth)))
	}

	text := fmt.Sprintf("%s %s of %s", bar, &used, &limit)
	if used.Cmp(limit) > 0 {
		text += ", over the limit"
	}
	return text
}

// computeFilledWidth returns 0 only if used is not positive, and barWidth only if used has reached limit.
func computeFilledWidth(used, limit resource.Quantity) int {
	switch {
	case used.Sign() <= 0:
		return 0
	case used.Cmp(limit) >= 0:
		return barWidth
	}
	ratio := used.AsApproximateFloat64() / limit.AsApproximateFloat64()
	return min(max(int(math.Round(ratio*barWidth)), 1), barWidth-1)
}
