package install

import (
	"slices"

	"precis/internal/platform/system"
)

// The major versions of CUDA for which llama.cpp is built.
const (
	newestCUDA = 13
	oldestCUDA = 12 // it runs on the most drivers
)

func version(major, minor int) system.Version { return system.Version{Major: major, Minor: minor} }

var (
	// oldestCard is the least compute capability that each major version of CUDA compiles for.
	oldestCard = map[int]system.Version{12: version(5, 0), 13: version(7, 5)}

	// machineCode gives, for a card, the toolkit from which on llama.cpp's builds hold code that is ready for it.
	// For all other cards they hold PTX. The source is ggml/src/ggml-cuda/CMakeLists.txt there.
	machineCode = map[system.Version]system.Version{
		version(8, 6):  version(11, 1),
		version(8, 9):  version(11, 8),
		version(12, 0): version(12, 8),
		version(12, 1): version(12, 9),
	}

	// From one toolkit on, llama.cpp has its code compressed in a way that older drivers cannot read.
	compressingToolkit  = version(12, 8)
	decompressingDriver = version(12, 4)
)

// canRun reports whether a build made with a CUDA toolkit works on all the cards. If none is known, it may.
func canRun(nvidia system.NVIDIA, toolkit system.Version) bool {
	return !slices.ContainsFunc(nvidia.Cards, func(card system.Version) bool {
		return card.Before(oldestCard[toolkit.Major]) || nvidia.CUDA.Before(driverFor(card, toolkit))
	})
}

// driverFor returns the version of CUDA that the driver must know, for a toolkit's build to run on a card.
func driverFor(card, toolkit system.Version) system.Version {
	since, hasCode := machineCode[card]
	switch {
	case !hasCode || toolkit.Before(since):
		return toolkit // the driver has to compile the PTX, and refuses that of a later toolkit
	case toolkit.Major == compressingToolkit.Major && !toolkit.Before(compressingToolkit):
		return decompressingDriver
	}
	return version(toolkit.Major, 0)
}

// mayRun reports whether a kind of CUDA build is worth looking for. It asks no network, since it is asked at every
// start: later releases have the toolkit of the known good build, or a newer one.
func mayRun(nvidia system.NVIDIA, k buildKind) bool {
	if len(nvidia.Cards) == 0 {
		return k.cuda == oldestCUDA
	}
	if knownGood.archives(k, system.NVIDIA{}) == nil {
		return canRun(nvidia, version(k.cuda, 0))
	}
	return knownGood.archives(k, nvidia) != nil
}
