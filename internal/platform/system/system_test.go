package system

import (
	"fmt"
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

func TestTheDriversCUDAAndTheCardsAreRead(t *testing.T) {
	for _, test := range []struct{ summary, cards, want string }{
		{"| NVIDIA-SMI 552.22  Driver Version: 552.22  CUDA Version: 12.4 |", "8.9\r\n6.1\r\n", "{12.4 [8.9 6.1]}"},
		{"| NVIDIA-SMI 610.47  KMD Version: 610.47  CUDA UMD Version: 13.3 |", "12.0\n", "{13.3 [12.0]}"},
		{"| NVIDIA-SMI 470.256  CUDA Version: 11.4 |", `Field "compute_cap" is not a valid field`, "{11.4 []}"},
		{"| NVIDIA-SMI 580.65  CUDA Version: N/A |", "8.9\n", "{0.0 []}"},
		{"No devices were found\n", "No devices were found\n", "{0.0 []}"},
	} {
		if got := fmt.Sprint(parseNVIDIA(test.summary, test.cards)); got != test.want {
			t.Errorf("for %q: got %s, want %s", test.summary, got, test.want)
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
