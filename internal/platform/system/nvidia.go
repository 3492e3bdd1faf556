package system

import (
	"cmp"
	"context"
	"fmt"
	"os/exec"
	"regexp"
	"time"
)

// Version is one of CUDA, or a card's compute capability. Its zero value is older than any.
type Version struct{ Major, Minor int }

// ParseVersion reads a text such as "12.8". What it cannot read stays zero.
func ParseVersion(text string) (v Version) {
	_, _ = fmt.Sscanf(text, "%d.%d", &v.Major, &v.Minor)
	return v
}

// Before reports whether v is older than other.
func (v Version) Before(other Version) bool {
	return cmp.Or(v.Major-other.Major, v.Minor-other.Minor) < 0
}

func (v Version) String() string { return fmt.Sprintf("%d.%d", v.Major, v.Minor) }

// NVIDIA is what that maker's driver reports. It has no cards if no driver answered.
type NVIDIA struct {
	CUDA  Version   // the newest that the driver knows
	Cards []Version // the compute capability of each
}

// driverTimeout bounds nvidia-smi, which hangs when the driver does.
const driverTimeout = 10 * time.Second

func askNVIDIA(ctx context.Context) NVIDIA {
	ctx, cancel := context.WithTimeout(ctx, driverTimeout)
	defer cancel()
	ask := func(args ...string) string {
		output, _ := exec.CommandContext(ctx, "nvidia-smi", args...).Output() // without a driver, it names no version
		return string(output)
	}
	return parseNVIDIA(ask(), ask("--query-gpu=compute_cap", "--format=csv,noheader"))
}

var (
	driversCUDA    = regexp.MustCompile(`CUDA (?:UMD )?Version\s*: (\d+\.\d+)`) // drivers from 610 on add "UMD"
	capabilityLine = regexp.MustCompile(`(?m)^\d+\.\d+`)
)

// parseNVIDIA reads nvidia-smi's summary, and its list of compute capabilities.
func parseNVIDIA(summary, capabilities string) NVIDIA {
	var found NVIDIA
	cuda := driversCUDA.FindStringSubmatch(summary)
	if cuda == nil {
		return found
	}
	found.CUDA = ParseVersion(cuda[1])
	for _, line := range capabilityLine.FindAllString(capabilities, -1) {
		found.Cards = append(found.Cards, ParseVersion(line))
	}
	return found
}
