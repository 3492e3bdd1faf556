package launch

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"github.com/schollz/progressbar/v3"
)

// Reporter is told what a set-up is doing. Its zero value stays silent.
type Reporter struct {
	Terminal io.Writer         // gets a line for each step, and progress bars
	Status   func(text string) // gets the same in a sentence, for the page
}

func (r Reporter) say(format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	if r.Terminal != nil {
		_, _ = fmt.Fprintln(r.Terminal, text)
	}
	r.status(text)
}

func (r Reporter) status(text string) {
	if r.Status != nil {
		r.Status(text)
	}
}

// download is one file to fetch.
type download struct {
	url    string
	token  string        // a bearer token, which is not passed on to other hosts
	sha256 string        // empty if none is published
	size   int64         // 0 if not known
	stall  time.Duration // how long nothing may arrive; zero means a minute
}

// statusError is an HTTP answer other than success.
type statusError int

func (s statusError) Error() string {
	return fmt.Sprintf("the server answered %d %s", int(s), http.StatusText(int(s)))
}

func (d download) get(ctx context.Context, from int64) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, d.url, nil)
	if err != nil {
		return nil, err
	}
	if d.token != "" {
		request.Header.Set("Authorization", "Bearer "+d.token)
	}
	if from > 0 {
		request.Header.Set("Range", fmt.Sprintf("bytes=%d-", from))
	}
	response, err := http.DefaultClient.Do(request)
	if cause := new(url.Error); errors.As(err, &cause) {
		return nil, fmt.Errorf("%s cannot be reached", request.URL.Host)
	}
	if response.StatusCode != http.StatusOK && response.StatusCode != http.StatusPartialContent {
		_ = response.Body.Close()
		return nil, statusError(response.StatusCode)
	}
	return response, nil
}

// decode reads the file as JSON into out.
func (d download) decode(ctx context.Context, out any) error {
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(d.stall, time.Minute))
	defer cancel()
	response, err := d.get(ctx, 0)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	return json.NewDecoder(io.LimitReader(response.Body, 32<<20)).Decode(out)
}

// save fetches the file to path, which appears only once it is whole and matches its digest.
// It goes on from where an earlier try, or an earlier run, broke off.
func (d download) save(ctx context.Context, path string, report Reporter) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	part := path + ".part"
	for {
		arrived, err := d.extend(ctx, part, report)
		if err == nil {
			break
		}
		if arrived == 0 || ctx.Err() != nil {
			return err
		}
	}
	if err := d.verify(part); err != nil {
		return errors.Join(err, os.Remove(part))
	}
	return os.Rename(part, path)
}

// extend adds what is missing to the file part, and returns by how many bytes it grew.
func (d download) extend(ctx context.Context, part string, report Reporter) (int64, error) {
	file, err := os.OpenFile(part, os.O_RDWR|os.O_CREATE, 0o644)
	if err != nil {
		return 0, err
	}
	defer func() { _ = file.Close() }()
	had, err := file.Seek(0, io.SeekEnd)
	if err != nil || d.size > 0 && had >= d.size {
		return 0, err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	watchdog := time.AfterFunc(cmp.Or(d.stall, time.Minute), cancel)
	defer watchdog.Stop()
	response, err := d.get(ctx, had)
	if err != nil {
		return 0, err
	}
	defer func() { _ = response.Body.Close() }()
	from := had
	if response.StatusCode == http.StatusOK {
		from = 0 // the server does not resume
	}
	progress := newProgress(filepath.Base(d.url), from, cmp.Or(d.size, from+response.ContentLength), report)
	progress.alive = func() { watchdog.Reset(cmp.Or(d.stall, time.Minute)) }
	n, err := io.Copy(io.MultiWriter(io.NewOffsetWriter(file, from), progress), response.Body)
	if err != nil {
		err = fmt.Errorf("the download broke off: %w", err)
	}
	return max(from+n-had, 0), err
}

func (d download) verify(path string) error {
	if d.sha256 == "" {
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	sum := sha256.New()
	if _, err := io.Copy(sum, file); err != nil {
		return err
	}
	if hex.EncodeToString(sum.Sum(nil)) != d.sha256 {
		return errors.New("what arrived does not match its published SHA-256 digest, and was removed")
	}
	return nil
}

// progress shows a download on the terminal and the page.
type progress struct {
	name        string
	done, total int64
	bar         *progressbar.ProgressBar
	report      Reporter
	alive       func()
}

func newProgress(name string, done, total int64, report Reporter) *progress {
	terminal := cmp.Or(report.Terminal, io.Discard)
	bar := progressbar.NewOptions64(cmp.Or(total, -1), progressbar.OptionSetWriter(terminal), progressbar.OptionSetDescription(name),
		progressbar.OptionShowBytes(true), progressbar.OptionThrottle(500*time.Millisecond),
		progressbar.OptionOnCompletion(func() { _, _ = fmt.Fprintln(terminal) }))
	_ = bar.Set64(done) // a bar that cannot be drawn is no reason to stop
	return &progress{name: name, done: done, total: total, bar: bar, report: report}
}

func (p *progress) Write(chunk []byte) (int, error) {
	p.alive()
	_ = p.bar.Add(len(chunk))
	p.done += int64(len(chunk))
	p.report.status(fmt.Sprintf("Downloading %s: %d of %d MB. The chat starts when it is here.", p.name, p.done>>20, p.total>>20))
	return len(chunk), nil
}
