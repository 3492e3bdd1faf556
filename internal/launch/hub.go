package launch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Hub is Hugging Face, as the usual HF_* variables describe it. Files go to the cache that its other clients use.
type Hub struct {
	endpoint, token, cache string
	offline                bool
	stall                  time.Duration
}

// NewHub reads the environment.
func NewHub() Hub {
	user, _ := os.UserHomeDir() // without one, the cache is relative to where we run
	home := cmp.Or(os.Getenv("HF_HOME"), filepath.Join(cmp.Or(os.Getenv("XDG_CACHE_HOME"), filepath.Join(user, ".cache")), "huggingface"))
	saved, _ := os.ReadFile(cmp.Or(os.Getenv("HF_TOKEN_PATH"), filepath.Join(home, "token")))
	seconds, _ := strconv.Atoi(os.Getenv("HF_HUB_DOWNLOAD_TIMEOUT"))
	return Hub{
		endpoint: strings.TrimSuffix(cmp.Or(os.Getenv("HF_ENDPOINT"), "https://huggingface.co"), "/"),
		token:    strings.TrimSpace(cmp.Or(os.Getenv("HF_TOKEN"), string(saved))),
		cache:    cmp.Or(os.Getenv("HF_HUB_CACHE"), filepath.Join(home, "hub")),
		offline:  slices.Contains([]string{"1", "on", "yes", "true"}, strings.ToLower(os.Getenv("HF_HUB_OFFLINE"))),
		stall:    time.Duration(max(seconds, 0)) * time.Second,
	}
}

// Pick chooses the wanted files among a repository's, or says why they are not there.
type Pick func(names []string) ([]string, error)

// Fetch returns the local paths of the files that pick chooses from a repository, downloading those not yet here.
func (h Hub) Fetch(ctx context.Context, repo string, pick Pick, report Reporter) ([]string, error) {
	snapshots := filepath.Join(h.cache, "models--"+strings.ReplaceAll(repo, "/", "--"), "snapshots")
	if paths := cached(snapshots, pick); paths != nil {
		return paths, nil
	}
	if h.offline {
		return nil, errors.New("it is not in the cache, and HF_HUB_OFFLINE is set")
	}
	commit, files, err := h.list(ctx, repo)
	if err != nil {
		return nil, h.explain(err)
	}
	names, err := pick(slices.Sorted(maps.Keys(files)))
	if err != nil {
		return nil, err
	}
	var paths []string
	for _, name := range names {
		path := filepath.Join(snapshots, commit, filepath.FromSlash(name))
		if _, err := os.Stat(path); err != nil {
			if err := files[name].save(ctx, path, report); err != nil {
				return nil, h.explain(err)
			}
		}
		paths = append(paths, path)
	}
	return paths, nil
}

func cached(snapshots string, pick Pick) []string {
	commits, _ := os.ReadDir(snapshots) // no folder means nothing cached
	for _, commit := range commits {
		dir := filepath.Join(snapshots, commit.Name())
		var names []string
		_ = fs.WalkDir(os.DirFS(dir), ".", func(name string, _ fs.DirEntry, _ error) error {
			names = append(names, name)
			return nil
		})
		if picked, err := pick(names); err == nil {
			for i, name := range picked {
				picked[i] = filepath.Join(dir, filepath.FromSlash(name))
			}
			return picked
		}
	}
	return nil
}

func (h Hub) list(ctx context.Context, repo string) (commit string, files map[string]download, err error) {
	var model struct{ SHA string }
	var tree []struct {
		Type, Path string
		Size       int64
		LFS        struct{ OID string }
	}
	api := download{url: h.endpoint + "/api/models/" + repo, token: h.token, stall: h.stall}
	if err := api.decode(ctx, &model); err != nil {
		return "", nil, err
	}
	api.url += "/tree/main?recursive=true"
	if err := api.decode(ctx, &tree); err != nil {
		return "", nil, err
	}
	files = map[string]download{}
	for _, f := range tree {
		if f.Type == "file" && filepath.IsLocal(f.Path) {
			files[f.Path] = download{url: h.endpoint + "/" + repo + "/resolve/main/" + f.Path, token: h.token, sha256: f.LFS.OID, size: f.Size, stall: h.stall}
		}
	}
	if !filepath.IsLocal(model.SHA) {
		model.SHA = "main"
	}
	return model.SHA, files, nil
}

func (h Hub) explain(err error) error {
	var status statusError
	if errors.As(err, &status) && slices.Contains([]statusError{http.StatusUnauthorized, http.StatusForbidden, http.StatusNotFound}, status) {
		return fmt.Errorf("%w. Check the name; for a gated or private model, set HF_TOKEN", err)
	}
	return fmt.Errorf("%w. Check the network and HF_ENDPOINT, and start again: the download resumes", err)
}

var (
	hubName = regexp.MustCompile(`^(?:hf://|https://huggingface\.co/)?(\w[\w.-]*/\w[\w.-]*)(?:[:/](?:resolve/main/|blob/main/)?(.+))?$`)
	shard   = regexp.MustCompile(`-00001-of-(\d{5})\.gguf$`)
)

// Model returns the path of a GGUF. The name is a path, or a Hugging Face repository with perhaps a quantisation
// or a file: owner/name, owner/name:Q4_K_M or owner/name/file.gguf.
func Model(ctx context.Context, name string, report Reporter) (string, error) {
	if info, err := os.Stat(name); err == nil && !info.IsDir() {
		return filepath.Abs(name)
	}
	parts := hubName.FindStringSubmatch(name)
	if parts == nil || strings.HasSuffix(strings.ToLower(parts[1]), ".gguf") {
		return "", fmt.Errorf("there is no file %s. Give --model the path of a GGUF, or a Hugging Face name such as %s", name, DefaultModel)
	}
	paths, err := NewHub().Fetch(ctx, parts[1], pickGGUF(cmp.Or(parts[2], "Q4_K_M"), parts[2] == ""), report)
	if err != nil {
		return "", fmt.Errorf("the model %s could not be fetched: %w. Or give --model the path of a GGUF that you have", name, err)
	}
	return paths[0], nil
}

// pickGGUF chooses the model with the shortest name that holds wanted, with all its shards.
func pickGGUF(wanted string, orAny bool) Pick {
	return func(names []string) ([]string, error) {
		models := slices.DeleteFunc(slices.Clone(names), func(name string) bool {
			name = strings.ToLower(name)
			return !strings.HasSuffix(name, ".gguf") || strings.Contains(name, "mmproj") || strings.Contains(name, "-of-0") && !shard.MatchString(name)
		})
		if len(models) == 0 {
			return nil, errors.New("that repository has no GGUF file; look for one whose name ends in -GGUF")
		}
		slices.SortStableFunc(models, func(a, b string) int { return len(a) - len(b) })
		i := slices.IndexFunc(models, func(name string) bool { return strings.Contains(strings.ToLower(name), strings.ToLower(wanted)) })
		if i < 0 && !orAny {
			return nil, fmt.Errorf("no file there matches %s; it has %s", wanted, strings.Join(models, ", "))
		}
		return withShards(models[max(i, 0)], names)
	}
}

func withShards(first string, names []string) ([]string, error) {
	all := []string{first}
	if parts := shard.FindStringSubmatch(first); parts != nil {
		count, _ := strconv.Atoi(parts[1])
		for n := 2; n <= count; n++ {
			all = append(all, shard.ReplaceAllString(first, fmt.Sprintf("-%05d-of-$1.gguf", n)))
		}
	}
	return Files(all...)(names)
}

// Files picks exactly the named files.
func Files(wanted ...string) Pick {
	return func(names []string) ([]string, error) {
		for _, name := range wanted {
			if !slices.Contains(names, name) {
				return nil, fmt.Errorf("that repository has no %s", name)
			}
		}
		return slices.Clone(wanted), nil
	}
}
