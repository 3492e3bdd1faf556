package install

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"precis/internal/engine/startup"
)

// DefaultModel calls tools, speaks many languages, and has plain attention in every layer,
// so that the engine can keep its cache up to any edit.
const DefaultModel = "unsloth/Qwen3-4B-Instruct-2507-GGUF:Q4_K_M"

// defaultModelLabel is DefaultModel as it is offered.
const defaultModelLabel = "Qwen3 4B Instruct (2.5 GB)"

// Weights are the local files of a model.
type Weights struct {
	Shards    []string // most models are one file; llama-server is given the first
	Projector string   // the mmproj, with which the model sees pictures; empty if it has none
	fetched   bool     // they are in the hub's cache
}

// repairAdvice returns the next step for files that are damaged.
func (w Weights) repairAdvice() string {
	if w.fetched {
		return "Delete " + strings.Join(w.Shards, ", ") + ", and the next try downloads the model again"
	}
	return "Check that the model is a whole GGUF, or download it again"
}

// Name returns the model's file name, without its shard number and extension.
func (w Weights) Name() string {
	return strings.TrimSuffix(shardEnd.ReplaceAllString(filepath.Base(w.Shards[0]), ""), ".gguf")
}

func (w Weights) size() (bytes int64) {
	for _, file := range slices.Concat(w.Shards, []string{w.Projector}) {
		if info, err := os.Stat(file); err == nil {
			bytes += info.Size()
		}
	}
	return bytes
}

var (
	hubName = regexp.MustCompile(`^(?:hf://|(?:https://)?(?:huggingface|hf)\.co/)?` + // as the hub and Ollama write it
		`(\w[\w.-]*/\w[\w.-]*)` + // the repository
		`(?:[:/](?:resolve/main/|blob/main/|tree/main/?)?([^?]*))?(?:\?.*)?$`) // a quantisation or a file
	shardEnd     = regexp.MustCompile(`(?i)-(\d{5})-of-(\d{5})\.gguf$`)
	quantisation = regexp.MustCompile(`(?i)[-.][A-Z_]*(\d+)[A-Z0-9_]*\.gguf$`)
)

// source is where a model comes from: a file here, or a repository of the hub.
type source struct {
	file      string
	repo, tag string
}

// parseModel takes a path, or a Hugging Face repository with perhaps a quantisation or a file:
// owner/name, owner/name:Q4_K_M or owner/name/file.gguf.
func parseModel(name string) (source, error) {
	name = strings.TrimSpace(name)
	if rest, ok := strings.CutPrefix(name, "~/"); ok { // no shell expands it in the settings file
		home, _ := os.UserHomeDir()
		name = filepath.Join(home, rest)
	}
	if isFile(name) {
		file, err := filepath.Abs(name)
		return source{file: file}, err
	}
	parts := hubName.FindStringSubmatch(name)
	if parts == nil || isGGUF(parts[1]) {
		return source{}, fmt.Errorf("%s. Give --model the path of a GGUF, or a Hugging Face name such as %s. "+
			"For a model of Ollama's or LM Studio's, give their address with --engine too", notAFile(name), DefaultModel)
	}
	return source{repo: parts[1], tag: parts[2]}, nil
}

func notAFile(name string) string {
	if _, err := os.Stat(name); err == nil {
		return name + " is a folder"
	}
	return "There is no file " + name
}

// isLocal reports whether the model needs no download.
func (s source) isLocal(hub HuggingFace) bool {
	if s.file != "" {
		return true
	}
	_, paths := hub.cacheOf(s.repo).find(pickGGUF(s.tag))
	return paths != nil
}

func (s source) fetch(ctx context.Context, hub HuggingFace, tracker *startup.Tracker) (Weights, error) {
	if s.file != "" {
		return Weights{Shards: shardsOf(s.file)}, nil
	}
	paths, err := hub.Fetch(ctx, s.repo, pickGGUF(s.tag), tracker)
	if err != nil {
		return Weights{}, fmt.Errorf("The model %s could not be fetched: %w. Or give --model the path of a GGUF", s.repo, err)
	}
	if isProjector(filepath.Base(paths[0])) {
		return Weights{Projector: paths[0], Shards: paths[1:], fetched: true}, nil
	}
	return Weights{Shards: paths, fetched: true}, nil
}

// pickGGUF chooses a model's files as llama.cpp's own -hf does. The projector comes first, so that a model is never
// found in the cache while its projector is still to come.
func pickGGUF(tag string) Pick {
	return func(names []string) ([]string, error) {
		model, err := pickModel(names, tag)
		if err != nil {
			return nil, err
		}
		files := shardsOf(model)
		if projector := pickProjector(names, model); projector != "" {
			files = slices.Insert(files, 0, projector)
		}
		return Files(files...)(names)
	}
}

// defaultTags are the quantisations that are taken when none is named, the first that is there.
var defaultTags = []string{"Q4_K_M", "Q8_0"}

func pickModel(names []string, tag string) (string, error) {
	models := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !isModel(name) })
	if len(models) == 0 {
		return "", errors.New("that repository has no GGUF file. Look for one whose name ends in -GGUF")
	}
	if tag == "" {
		return cmp.Or(tagged(models, defaultTags[0]), tagged(models, defaultTags[1]), models[0]), nil
	}
	if slices.Contains(models, tag) {
		return tag, nil
	}
	if model := cmp.Or(tagged(models, tag), firstMatch(models, regexp.QuoteMeta(tag))); model != "" {
		return model, nil
	}
	return "", fmt.Errorf("no file there matches %s. It has %s", tag, strings.Join(models, ", "))
}

// tagged returns the first name in which a part ends with the tag, so that Q4_K is not Q4_K_M.
func tagged(names []string, tag string) string {
	return firstMatch(names, regexp.QuoteMeta(tag)+"[.-]")
}

func firstMatch(names []string, pattern string) string {
	wanted := regexp.MustCompile("(?i)" + strings.ToValidUTF8(pattern, ""))
	if i := slices.IndexFunc(names, wanted.MatchString); i >= 0 {
		return names[i]
	}
	return ""
}

// companions identify the GGUFs in a repository that are not models: projectors, calibration data and draft heads.
var companions = []string{"mmproj", "imatrix", "mtp-", "eagle3-", "dflash-", "dspark-"}

// isModel reports whether a file is a model, or its first shard.
func isModel(name string) bool {
	isCompanion := slices.ContainsFunc(companions, func(mark string) bool {
		return strings.Contains(path.Base(name), mark)
	})
	shard := shardEnd.FindStringSubmatch(name)
	isLaterShard := shard != nil && shard[1] != "00001"
	return isGGUF(name) && !isCompanion && !isLaterShard
}

func isGGUF(name string) bool { return strings.HasSuffix(strings.ToLower(name), ".gguf") }

func isProjector(name string) bool {
	return isGGUF(name) && strings.Contains(path.Base(name), "mmproj")
}

// pickProjector returns the projector that lies nearest to a model, in its folder or above, and among those the one
// whose quantisation is nearest to the model's. It returns "" if there is none.
func pickProjector(names []string, model string) string {
	projectors := slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		dir, _ := path.Split(name)
		return !isProjector(name) || !strings.HasPrefix(model, dir)
	})
	if len(projectors) == 0 {
		return ""
	}
	distance := func(name string) int { return max(bits(name)-bits(model), bits(model)-bits(name)) }
	return slices.MinFunc(projectors, func(a, b string) int {
		deeper := strings.Count(b, "/") - strings.Count(a, "/")
		return cmp.Or(deeper, distance(a)-distance(b))
	})
}

// bits returns 4 for a file in Q4_K_M, 16 for one in BF16, and 0 if its name does not tell.
func bits(name string) int {
	found := quantisation.FindStringSubmatch(shardEnd.ReplaceAllString(name, ".gguf"))
	if found == nil {
		return 0
	}
	n, _ := strconv.Atoi(found[1])
	return n
}

// shardsOf returns the names of all a model's files, given the first.
func shardsOf(first string) []string {
	shards := []string{first}
	found := shardEnd.FindStringSubmatch(first)
	if found == nil {
		return shards
	}
	count, _ := strconv.Atoi(found[2]) // five digits
	for n := 2; n <= count; n++ {
		shards = append(shards, shardEnd.ReplaceAllString(first, fmt.Sprintf("-%05d-of-${2}.gguf", n)))
	}
	return shards
}
