package install

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"precis/internal/engine/startup"
	"precis/internal/platform/download"
)

// HuggingFace is a client of the model hub, configured by the standard HF_* variables.
// It shares the cache of the official clients.
type HuggingFace struct {
	// Accept, if set, gets the total size of the files before any is downloaded, and may refuse them.
	Accept func(bytes int64) error

	endpoint, token, cache string
	offline                bool
	stall                  time.Duration
}

// NewHuggingFace reads the environment.
func NewHuggingFace() HuggingFace {
	user, _ := os.UserHomeDir() // without one, the cache is relative to where we run
	caches := cmp.Or(os.Getenv("XDG_CACHE_HOME"), filepath.Join(user, ".cache"))
	home := cmp.Or(os.Getenv("HF_HOME"), filepath.Join(caches, "huggingface"))
	savedToken, _ := os.ReadFile(cmp.Or(os.Getenv("HF_TOKEN_PATH"), filepath.Join(home, "token")))
	seconds, _ := strconv.Atoi(os.Getenv("HF_HUB_DOWNLOAD_TIMEOUT"))
	return HuggingFace{
		endpoint: strings.TrimSuffix(cmp.Or(os.Getenv("HF_ENDPOINT"), "https://huggingface.co"), "/"),
		token:    strings.TrimSpace(cmp.Or(os.Getenv("HF_TOKEN"), string(savedToken))),
		cache:    cmp.Or(os.Getenv("HF_HUB_CACHE"), filepath.Join(home, "hub")),
		offline:  slices.Contains([]string{"1", "on", "yes", "true"}, strings.ToLower(os.Getenv("HF_HUB_OFFLINE"))),
		stall:    time.Duration(max(seconds, 0)) * time.Second,
	}
}

// Pick chooses the wanted files among a repository's, whose names come sorted, or says why they are not there.
// They are fetched in the order in which it returns them.
type Pick func(names []string) ([]string, error)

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

// Fetch returns the local paths of the files that pick chooses from a repository, downloading those not yet here.
func (h HuggingFace) Fetch(ctx context.Context, repo string, pick Pick, tracker *startup.Tracker) ([]string, error) {
	cache := h.cacheOf(repo)
	if commit, paths := cache.find(pick); paths != nil {
		if !isFile(cache.ref()) {
			cache.setRef(commit)
		}
		return paths, nil
	}
	if h.offline {
		return nil, errors.New("it is not in the cache, and HF_HUB_OFFLINE is set. Unset that")
	}
	commit, files, err := h.list(ctx, repo)
	if err != nil {
		return nil, h.explain(repo, err)
	}
	names, err := pick(slices.Sorted(maps.Keys(files)))
	if err != nil {
		return nil, err
	}
	dir := cache.snapshot(commit)
	if err := h.check(dir, names, files); err != nil {
		return nil, err
	}
	paths := localPaths(dir, names)
	for i, name := range names {
		tracker.Begin(startup.Model, "Downloading %s (%s).", path.Base(name), startup.Bytes(files[name].Size))
		err := files[name].Save(ctx, paths[i], tracker.Advance)
		if download.Status(err) == http.StatusBadRequest && files[name].Size > download.MaxWhole {
			return nil, fmt.Errorf("%w, as it may for so large a file. Fetch it with Hugging Face's own client "+
				"(hf download %s %s), and Précis finds it in the cache", err, repo, strings.Join(names, " "))
		}
		if err != nil {
			return nil, h.explain(repo, err)
		}
	}
	cache.setRef(commit)
	return paths, nil
}

// check fails if Accept refuses the files, or the disk has no space for them.
func (h HuggingFace) check(dir string, names []string, files map[string]download.File) error {
	var size, missing int64
	for i, local := range localPaths(dir, names) {
		size += files[names[i]].Size
		missing += files[names[i]].Missing(local)
	}
	if h.Accept != nil {
		if err := h.Accept(size); err != nil {
			return err
		}
	}
	err := os.MkdirAll(h.cache, 0o755)
	if err == nil {
		err = download.CheckSpace(h.cache, missing)
	}
	if err != nil {
		return withAdvice(err, modelFolderSetting)
	}
	return nil
}

// modelFolderSetting is the variable that chooses where models are cached.
const modelFolderSetting = "HF_HOME"

// treeEntry is a file or a folder in the hub's list.
type treeEntry struct {
	Type, Path string
	Size       int64
	LFS        struct{ OID string }
}

func (h HuggingFace) tree(ctx context.Context, api string) ([]treeEntry, error) {
	var tree []treeEntry
	for content, err := range h.file(api + "/tree/main?recursive=true").Pages(ctx) {
		if err != nil {
			return nil, err
		}
		var page []treeEntry
		if json.Unmarshal(content, &page) != nil {
			return nil, errNotAList
		}
		tree = append(tree, page...)
	}
	return tree, nil
}

func (h HuggingFace) list(ctx context.Context, repo string) (commit string, files map[string]download.File, err error) {
	var model struct{ SHA string }
	api := h.endpoint + "/api/models/" + repo
	if err := decode(ctx, h.file(api), &model); err != nil {
		return "", nil, err
	}
	tree, err := h.tree(ctx, api)
	if err != nil {
		return "", nil, err
	}
	files = map[string]download.File{}
	for _, entry := range tree {
		if entry.Type != "file" || !filepath.IsLocal(entry.Path) {
			continue
		}
		file := h.file(h.endpoint + "/" + repo + "/resolve/main/" + (&url.URL{Path: entry.Path}).EscapedPath())
		file.SHA256 = entry.LFS.OID
		file.Size = entry.Size
		files[entry.Path] = file
	}
	if !filepath.IsLocal(model.SHA) {
		model.SHA = "main"
	}
	return model.SHA, files, nil
}

func (h HuggingFace) file(address string) download.File {
	return download.File{URL: address, Token: h.token, Stall: h.stall}
}

var errNotAList = errors.New("the answer is not a list of files, and may be a network's login page")

func decode(ctx context.Context, file download.File, out any) error {
	content, err := file.Read(ctx)
	if err != nil {
		return err
	}
	if json.Unmarshal(content, out) != nil {
		return errNotAList
	}
	return nil
}

// explain adds the next step to a failure of the hub.
func (h HuggingFace) explain(repo string, err error) error {
	failure, refused := errors.AsType[*download.StatusError](err)
	switch {
	case !refused:
		return withAdvice(err, modelFolderSetting)
	case failure.Header.Get("X-Error-Code") == "GatedRepo" && h.token != "":
		return fmt.Errorf("it is gated, and your token does not open it. Accept its terms at %s/%s with the token's "+
			"account, and check HF_TOKEN", h.endpoint, repo)
	case failure.Header.Get("X-Error-Code") == "GatedRepo":
		return fmt.Errorf("it is gated. Accept its terms at %s/%s, and start Précis with your token in HF_TOKEN",
			h.endpoint, repo)
	case slices.Contains([]int{http.StatusUnauthorized, http.StatusForbidden, http.StatusNotFound}, failure.Status):
		// Without a token, the hub gives the same answer for a private model and for one that does not exist.
		return fmt.Errorf("%w. Check the name; for a gated or private model, set HF_TOKEN", err)
	}
	return withAdvice(err, modelFolderSetting)
}
