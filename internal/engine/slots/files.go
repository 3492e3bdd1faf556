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
	// leastSaved is the shortest prompt, in tokens, that is worth a file.
	leastSaved = 512
	// spareDisk is what a save leaves free, in bytes, so that the log can still be written.
	spareDisk = 1 << 30
	// edgeTokens are left off the end of what is saved, since the next text may join with them into other tokens.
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
		_ = json.Unmarshal([]byte(text), &r) // what cannot be read has no tokens, and is swept
		records[id] = r
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	k.records = records
	return nil
}

func (k *Keeper) note(ctx context.Context, id string, r record) error {
	text, _ := json.Marshal(r) // it holds only numbers, strings and a time
	k.mu.Lock()
	k.records[id] = r
	delete(k.damaged, id)
	k.mu.Unlock()
	return k.store.Set(context.WithoutCancel(ctx), settingPrefix+id, string(text))
}

func (k *Keeper) unnote(ctx context.Context, id string) error {
	k.mu.Lock()
	delete(k.records, id)
	delete(k.damaged, id)
	k.mu.Unlock()
	return k.store.Unset(context.WithoutCancel(ctx), settingPrefix+id)
}

// save writes a conversation's slot, unless the engine cannot, or the file that is there will do.
func (k *Keeper) save(ctx context.Context, wish Wish) error {
	client := k.engines.For(wish.ID)
	if !client.SavesSlots(ctx, wish.Model.Name) {
		return nil
	}
	request, other := wish.Next()
	if wanted, err := k.wanted(ctx, wish.ID); !wanted || request.Media() > 0 {
		return err
	}
	start, err := client.CommonPrefix(ctx, request, other)
	if err != nil || len(start) < leastSaved {
		return err
	}
	start = start[:len(start)-edgeTokens]
	fresh := record{
		Engine: client.URL, Weights: weightsOf(wish.Model),
		Start: sumOfTokens(start), Folder: client.SlotFolder(), At: time.Now(),
	}
	old, replaces := k.snapshot()[wish.ID]
	if replaces && old.Engine != fresh.Engine {
		_ = k.remove(ctx, wish.ID, old) // the conversation has moved, most likely because that engine is down
	} else if old.serves(start, fresh.Weights) && !k.isDamaged(wish.ID, old) {
		return nil
	}
	if !k.makeRoom(ctx, wish.ID, fresh, len(start)) {
		return nil
	}
	defer k.sweepOrWait(ctx)
	return k.write(ctx, wish, fresh, start)
}

// write has the engine write the file. It is noted first, so that no crash leaves one that nothing would remove.
func (k *Keeper) write(ctx context.Context, wish Wish, fresh record, start []int32) (err error) {
	id := wish.ID
	_, replaces := k.snapshot()[id]
	if !replaces {
		if err := k.note(ctx, id, fresh); err != nil {
			return err
		}
	}
	fresh.Saved, err = k.engines.For(id).SaveSlot(ctx, id, wish.Model.Name, start, fileName(id))
	if err != nil {
		return k.writeFailed(ctx, id, replaces, err)
	}
	if fresh.Folder != "" {
		fresh.Sum, err = sumOfFile(fresh.path(id))
	}
	if err != nil {
		err = fmt.Errorf("--slot-folder must be the engine's --slot-save-path: %w", err)
		fresh.Folder = ""
	}
	return errors.Join(err, k.note(ctx, id, fresh))
}

// writeFailed notes what a failed save has left: the file as it was, or one that may be half written.
func (k *Keeper) writeFailed(ctx context.Context, id string, replaces bool, failure error) error {
	unsupported := errors.Is(failure, errors.ErrUnsupported) || engine.StatusOf(failure) == http.StatusNotImplemented
	begun := !errors.Is(failure, engine.ErrYielded) && !unsupported && ctx.Err() == nil
	if begun {
		k.change(func() { k.damaged[id] = true })
	} else if !replaces {
		return errors.Join(failure, k.unnote(ctx, id))
	}
	return failure
}

// wanted reports whether a conversation is there and is meant to last.
func (k *Keeper) wanted(ctx context.Context, id string) (bool, error) {
	about, err := k.store.Conversation(ctx, id)
	if err != nil && chat.Explain(err).Code == chat.CodeNotFound {
		return false, nil
	}
	return err == nil && !about.Temporary && about.Tier != chat.OneShot, err
}

// makeRoom removes the oldest files until one of so many tokens is likely to fit, and reports whether it will.
// The size of a model's first file cannot be foreseen, so the sweep after it sees to the budget.
func (k *Keeper) makeRoom(ctx context.Context, id string, fresh record, tokens int) bool {
	likely := k.bytesPerToken(fresh.Weights) * int64(tokens)
	if likely > k.budget {
		return false
	}
	if k.trim(ctx, k.budget-likely, id) != nil {
		return false
	}
	if fresh.Folder == "" {
		return true
	}
	usage, err := disk.UsageWithContext(ctx, fresh.Folder)
	return err != nil || int64(usage.Free)+k.snapshot()[id].Bytes > likely+spareDisk
}

// bytesPerToken goes by the model's longest file, since a part of each does not grow with its tokens.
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
	var failures error
	for id, r := range k.snapshot() {
		wanted, err := k.wanted(ctx, id)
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

func (k *Keeper) isDamaged(id string, r record) bool {
	const longestSave = 10 * time.Minute // until then, another server may be writing it
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.damaged[id] || r.Tokens == 0 && time.Since(r.At) > longestSave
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
		err = k.blank(ctx, id, r)
	} else {
		err = os.Remove(r.path(id))
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return k.unnote(ctx, id)
}

func (k *Keeper) blank(ctx context.Context, id string, r record) error {
	for _, client := range k.engines.Clients {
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
