package slots

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/http"
	"os"
	"slices"
	"time"

	"github.com/shirou/gopsutil/v4/disk"

	"precis/internal/chat"
	"precis/internal/engine"
)

const (
	// settingPrefix starts the name under which the store keeps a record.
	settingPrefix = "slot:"
	// minTokens is the shortest prompt, in tokens, that is worth a file.
	minTokens = 512
	// minFreeDisk is what a save leaves free, in bytes, so that the log can still be written.
	minFreeDisk = 1 << 30
	// edgeTokens are left off the end of what is saved, since the next text may merge with them into other tokens.
	edgeTokens = 2
)

var errNoEngine = errors.New("the engine that saved it is not in use, or no longer saves slots")

// load reads the records, which other servers on the same database may have changed.
func (k *Keeper) load(ctx context.Context) error {
	stored, err := k.store.Settings(ctx, settingPrefix)
	if err != nil {
		return fmt.Errorf("list the saved slots: %w", err)
	}
	records := map[string]record{}
	for id, text := range stored {
		var r record
		_ = json.Unmarshal([]byte(text), &r) // an unreadable record has no tokens, so the sweep removes it
		records[id] = r
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	k.records = records
	return nil
}

func (k *Keeper) putRecord(ctx context.Context, id string, r record) error {
	text, _ := json.Marshal(r) // it holds only numbers, strings and a time
	k.mu.Lock()
	k.records[id] = r
	delete(k.damaged, id)
	k.mu.Unlock()
	return k.store.Set(context.WithoutCancel(ctx), settingPrefix+id, string(text))
}

func (k *Keeper) deleteRecord(ctx context.Context, id string) error {
	k.mu.Lock()
	delete(k.records, id)
	delete(k.damaged, id)
	k.mu.Unlock()
	return k.store.Unset(context.WithoutCancel(ctx), settingPrefix+id)
}

// save writes a conversation's slot, unless the engine cannot, or the existing file is recent enough.
func (k *Keeper) save(ctx context.Context, pending SaveRequest) error {
	client := pending.Engine.For(pending.ID)
	if !client.SavesSlots(ctx, pending.Model.Name) {
		return nil
	}
	request, other := pending.Next()
	if wanted, err := k.isPersistent(ctx, pending.ID); !wanted || request.Media() > 0 {
		return err
	}
	prefix, err := client.CommonPrefix(ctx, request, other)
	if err != nil || len(prefix) < minTokens {
		return err
	}
	prefix = prefix[:len(prefix)-edgeTokens]
	next := record{
		Engine: client.URL, Weights: weightsID(pending.Model),
		Start: tokensChecksum(prefix), Folder: client.SlotFolder(), At: time.Now(),
	}
	old, replaces := k.snapshot()[pending.ID]
	if replaces && old.Engine != next.Engine {
		_ = k.remove(ctx, pending.ID, old) // the conversation has moved, most likely because that engine is down
	} else if old.covers(prefix, next.Weights) && !k.isDamaged(pending.ID, old) {
		return nil
	}
	if !k.makeRoom(ctx, pending.ID, next, len(prefix)) {
		return nil
	}
	defer k.sweepOrRetry(ctx)
	return k.write(ctx, pending, next, prefix)
}

// write has the engine write the file. Its record is stored first, so that a crash cannot leave an orphaned file.
func (k *Keeper) write(ctx context.Context, pending SaveRequest, next record, prefix []int32) (err error) {
	id := pending.ID
	_, replaces := k.snapshot()[id]
	if !replaces {
		if err := k.putRecord(ctx, id, next); err != nil {
			return err
		}
	}
	next.Saved, err = pending.Engine.For(id).SaveSlot(ctx, id, pending.Model.Name, prefix, fileName(id))
	if err != nil {
		return k.writeFailed(ctx, id, replaces, err)
	}
	if next.Folder != "" {
		next.Sum, err = fileChecksum(next.path(id))
	}
	if err != nil {
		err = fmt.Errorf("--slot-folder must be the engine's --slot-save-path: %w", err)
		next.Folder = ""
	}
	return errors.Join(err, k.putRecord(ctx, id, next))
}

// writeFailed records what a failed save has left: the file as it was, or one that may be half written.
func (k *Keeper) writeFailed(ctx context.Context, id string, replaces bool, failure error) error {
	unsupported := errors.Is(failure, errors.ErrUnsupported) || engine.StatusOf(failure) == http.StatusNotImplemented
	begun := !errors.Is(failure, engine.ErrYielded) && !unsupported && ctx.Err() == nil
	if begun {
		k.update(func() { k.damaged[id] = true })
	} else if !replaces {
		return errors.Join(failure, k.deleteRecord(ctx, id))
	}
	return failure
}

// isPersistent reports whether a conversation exists and is not temporary.
func (k *Keeper) isPersistent(ctx context.Context, id string) (bool, error) {
	about, err := k.store.Conversation(ctx, id)
	if err != nil && chat.Explain(err).Code == chat.CodeNotFound {
		return false, nil
	}
	return err == nil && !about.Temporary && about.Tier != chat.OneShot, err
}

// makeRoom removes the oldest files until one of so many tokens is likely to fit, and reports whether it will.
// The size of a model's first file cannot be predicted, so the sweep after it enforces the budget.
func (k *Keeper) makeRoom(ctx context.Context, id string, next record, tokens int) bool {
	likely := k.bytesPerToken(next.Weights) * int64(tokens)
	if likely > k.budget {
		return false
	}
	if k.trim(ctx, k.budget-likely, id) != nil {
		return false
	}
	if next.Folder == "" {
		return true
	}
	usage, err := disk.UsageWithContext(ctx, next.Folder)
	return err != nil || int64(usage.Free)+k.snapshot()[id].Bytes > likely+minFreeDisk
}

// bytesPerToken estimates from the model's longest file, since each file also has a fixed overhead.
func (k *Keeper) bytesPerToken(weights string) int64 {
	longest := k.oversized[weights]
	for _, r := range k.snapshot() {
		if r.Weights == weights && r.Tokens > longest.Tokens {
			longest = r.Saved
		}
	}
	return longest.Bytes / int64(max(longest.Tokens, 1))
}

// sweep removes the files that cannot be used, those of deleted conversations, and the oldest beyond the budget.
func (k *Keeper) sweep(ctx context.Context) error {
	if err := k.load(ctx); err != nil {
		return err
	}
	defer k.pruneUnwanted()
	var failures error
	for id, r := range k.snapshot() {
		wanted, err := k.isPersistent(ctx, id)
		if err != nil {
			return err
		}
		if r.Bytes > k.budget {
			k.oversized[r.Weights] = r.Saved
			k.logger.Warn("a saved slot is larger than --saved-slots, and is not kept", "bytes", r.Bytes)
		}
		if !wanted || r.Bytes > k.budget || k.isDamaged(id, r) {
			failures = errors.Join(failures, k.remove(ctx, id, r))
		}
	}
	return errors.Join(failures, k.trim(ctx, k.budget, ""))
}

func (k *Keeper) pruneUnwanted() {
	k.mu.Lock()
	defer k.mu.Unlock()
	maps.DeleteFunc(k.unwanted, func(id string, _ bool) bool {
		_, saved := k.records[id]
		return !saved
	})
}

func (k *Keeper) isDamaged(id string, r record) bool {
	const maxSaveTime = 10 * time.Minute // until then, another server may be writing it
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.damaged[id] || k.unwanted[id] || r.Tokens == 0 && time.Since(r.At) > maxSaveTime
}

// trim removes the oldest files until all but one conversation's are within so many bytes.
func (k *Keeper) trim(ctx context.Context, bytes int64, except string) error {
	records := k.snapshot()
	delete(records, except)
	newestFirst := slices.SortedFunc(maps.Keys(records), func(a, b string) int {
		return records[b].At.Compare(records[a].At)
	})
	for _, id := range newestFirst {
		bytes -= records[id].Bytes
		if bytes >= 0 {
			continue
		}
		if err := k.remove(ctx, id, records[id]); err != nil && !errors.Is(err, errNoEngine) {
			return err
		}
	}
	return nil
}

// remove deletes a file, or has its engine empty it where its folder is not known.
func (k *Keeper) remove(ctx context.Context, id string, r record) error {
	var err error
	if r.Folder == "" {
		err = k.emptyFile(ctx, id, r)
	} else {
		err = os.Remove(r.path(id))
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return k.deleteRecord(ctx, id)
}

func (k *Keeper) emptyFile(ctx context.Context, id string, r record) error {
	for _, client := range k.engines.Clients() {
		if client.URL != r.Engine {
			continue
		}
		model, err := client.Model(ctx, "") // any will do, and the file's own may not be loaded
		if err != nil {
			return err
		}
		if client.SavesSlots(ctx, model.Name) {
			return client.EmptySlotFile(ctx, model.Name, fileName(id))
		}
	}
	return errNoEngine
}
