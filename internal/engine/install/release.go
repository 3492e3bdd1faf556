package install

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"net/http"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"precis/internal/platform/download"
	"precis/internal/platform/system"
)

// Where llama.cpp's releases are listed, and where their files are.
const (
	officialList  = "https://api.github.com/repos/ggml-org/llama.cpp/releases"
	officialFiles = "https://github.com/ggml-org/llama.cpp/releases/download"
)

// pointerName is the one file of a versioned release. It names the build, such as b12359, that has the programs.
const pointerName = "nightly-tag.txt"

// earlierBuilds is how far back a missing archive is looked for. Not every number is published, and GitHub allows
// only sixty unauthenticated requests an hour.
const earlierBuilds = 12

// listTimeout is short, since the known good build is the fallback.
const listTimeout = 15 * time.Second

// release is an entry in GitHub's list.
type release struct {
	Tag    string  `json:"tag_name"`
	Assets []asset `json:"assets"`
}

// asset is a file of a release.
type asset struct {
	Name   string `json:"name"`
	Digest string `json:"digest"`
	Size   int64  `json:"size"`
	URL    string `json:"browser_download_url"`
}

const digestPrefix = "sha256:"

func (a asset) file() download.File {
	return download.File{URL: a.URL, SHA256: strings.TrimPrefix(a.Digest, digestPrefix), Size: a.Size}
}

// hasDigest reports whether the asset has a digest. A program that cannot be checked is never run.
func (a asset) hasDigest() bool {
	digest, ok := strings.CutPrefix(a.Digest, digestPrefix)
	return ok && digest != "" && filepath.Base(a.Name) == a.Name
}

// archives returns what must be unpacked together for a kind of build, or nil if the release lacks any of it.
// It passes over a CUDA build that nvidia cannot run.
func (r release) archives(k buildKind, nvidia system.NVIDIA) []asset {
	name := k.archiveName()
	for _, program := range r.Assets {
		match := name.FindStringSubmatch(program.Name)
		if match == nil || !program.hasDigest() {
			continue
		}
		if k.gpu != CUDA {
			return []asset{program}
		}
		if !canRun(nvidia, system.ParseVersion(match[2])) {
			continue
		}
		i := slices.IndexFunc(r.Assets, func(a asset) bool {
			return strings.HasPrefix(a.Name, "cudart-") && strings.HasSuffix(a.Name, match[1]) && a.hasDigest()
		})
		if i >= 0 {
			return []asset{program, r.Assets[i]}
		}
	}
	return nil
}

// buildNumber returns 12359 for the tag b12359, and 0 for any other sort of tag.
func buildNumber(tag string) int {
	digits, ok := strings.CutPrefix(strings.TrimSpace(tag), "b")
	number, err := strconv.Atoi(digits)
	if !ok || err != nil {
		return 0
	}
	return number
}

// releases reads llama.cpp's list of releases, and caches each answer.
type releases struct {
	mirror    string // empty for the official list
	knownGood release

	newest  int // the build to go back from; 0 until it is known
	builds  map[int]release
	failure error // why the list is unreachable; no more requests are made then
}

// all yields the builds to try, the best first: the one that the latest release points to, those before it, and
// the known good one.
func (r *releases) all(ctx context.Context) iter.Seq[release] {
	return func(yield func(release) bool) {
		if r.newest == 0 && r.failure == nil {
			r.newest, r.failure = r.findNewest(ctx)
		}
		for number := r.newest; number > max(r.newest-earlierBuilds, 0); number-- {
			if !yield(r.build(ctx, number)) {
				return
			}
		}
		yield(r.withURLs(r.knownGood))
	}
}

func (r *releases) findNewest(ctx context.Context) (int, error) {
	var latest release
	if err := r.read(ctx, "/latest", &latest); err != nil {
		return 0, err
	}
	if number := cmp.Or(buildNumber(latest.Tag), readPointer(ctx, latest)); number > 0 {
		return number, nil
	}
	var recent []release
	if err := r.read(ctx, "?per_page=10", &recent); err != nil {
		return 0, err
	}
	newest := 0
	for _, one := range recent {
		newest = max(newest, buildNumber(one.Tag))
	}
	return newest, nil
}

// readPointer returns the build that a release's pointer names, or 0.
func readPointer(ctx context.Context, latest release) int {
	i := slices.IndexFunc(latest.Assets, func(a asset) bool { return a.Name == pointerName })
	if i < 0 {
		return 0
	}
	tag, _ := download.File{URL: latest.Assets[i].URL, Stall: listTimeout}.Read(ctx) // on failure, the list is used
	return buildNumber(string(tag))
}

// build returns the release of a build, which is empty if there is none or it cannot be read.
func (r *releases) build(ctx context.Context, number int) release {
	found, asked := r.builds[number]
	if asked || r.failure != nil {
		return found
	}
	err := r.read(ctx, fmt.Sprint("/tags/b", number), &found)
	if err != nil && download.Status(err) != http.StatusNotFound {
		r.failure = err
	}
	if r.builds == nil {
		r.builds = map[int]release{}
	}
	found.Tag = fmt.Sprint("b", number) // it names a folder, so it is not taken from the answer
	r.builds[number] = found
	return found
}

func (r *releases) read(ctx context.Context, path string, out any) error {
	return decode(ctx, download.File{URL: cmp.Or(r.mirror, officialList) + path, Stall: listTimeout}, out)
}

// withURLs returns a release with the addresses at which its files are published.
func (r *releases) withURLs(known release) release {
	files := officialFiles
	if r.mirror != "" {
		files = r.mirror + "/download"
	}
	known.Assets = slices.Clone(known.Assets)
	for i, a := range known.Assets {
		known.Assets[i].URL = files + "/" + known.Tag + "/" + a.Name
	}
	return known
}
