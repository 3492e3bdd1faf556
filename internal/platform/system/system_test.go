package system

import (
	"os"
	"path/filepath"
	"testing"
)

func TestTheInstallCommandFollowsTheDistribution(t *testing.T) {
	openMP := Packages{Apt: "libgomp1", Dnf: "libgomp", Pacman: "gcc-libs", Zypper: "libgomp1"}
	for release, want := range map[string]string{
		"NAME=\"Debian GNU/Linux\"\nID=debian\n":                  "apt-get install libgomp1",
		"ID=linuxmint\nID_LIKE=\"ubuntu debian\"\n":               "apt-get install libgomp1",
		"ID=\"rocky\"\nID_LIKE=\"rhel centos fedora\"\n":          "dnf install libgomp",
		"ID=cachyos\nID_LIKE=arch\n":                              "pacman -S gcc-libs",
		"ID=\"opensuse-tumbleweed\"\nID_LIKE=\"opensuse suse\"\n": "zypper install libgomp1",
		"ID=alpine\n": "",
		"ID=nixos\n":  "",
	} {
		if got := installOn(release, openMP); got != want {
			t.Errorf("on %q: got %q, want %q", release, got, want)
		}
	}
}

func TestCUDAFollowsTheDriverAndTheOldestCard(t *testing.T) {
	for cards, want := range map[string]int{
		"580.65.06, 8.9\n":                 13,
		"581.29, 12.0\r\n":                 13,
		"580.65.06, 8.9\n580.65.06, 6.1\n": 12,
		"550.54.15, 9.0\n":                 12,
		"470.256.02, 3.7\n":                0,
		"No devices were found\n":          0,
		"":                                 0,
	} {
		if got := cudaFor(cards); got != want {
			t.Errorf("for %q: got %d, want %d", cards, got, want)
		}
	}
}

func TestAVirtualDisplayIsNoGPU(t *testing.T) {
	for vendor, want := range map[string]bool{"0x1002\n": true, "0x1af4\n": false} {
		drm := t.TempDir()
		device := filepath.Join(drm, "renderD128", "device")
		if err := os.MkdirAll(device, 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(filepath.Join(device, "vendor"), []byte(vendor), 0o600); err != nil {
			t.Fatal(err)
		}
		if got := hasRenderNode(drm); got != want {
			t.Errorf("for the maker %q: got %t, want %t", vendor, got, want)
		}
	}
}

func TestTheMemoryIsKnown(t *testing.T) {
	ram := RAM()
	if ram.Free <= 0 || ram.Free > ram.Total {
		t.Errorf("got %+v", ram)
	}
}
