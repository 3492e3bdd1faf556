package cli

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/pflag"
)

// defaultSlotBudget holds about four full windows of 16,384 tokens of a model with four billion weights.
const defaultSlotBudget = 8 * humanize.GByte

func (o *engineOptions) addSlotFlags(f *pflag.FlagSet) {
	o.slotBudget = defaultSlotBudget
	f.Func("saved-slots", "the `SIZE` on disk of the engine's caches, which outlast a restart, or off (default 8GB)",
		o.setSlotBudget)
	f.Func("slot-folder", "your own engine's --slot-save-path `DIR`, so that saved slots can be checked and deleted",
		o.setSlotFolder)
}

func (o *engineOptions) setSlotBudget(value string) error {
	value = strings.TrimSpace(value)
	if strings.EqualFold(value, "off") {
		value = "0"
	}
	bytes, err := humanize.ParseBytes(value)
	unitless := bytes > 0 && strings.Trim(value, "0123456789.,") == ""
	if err != nil || unitless || bytes > math.MaxInt64 {
		return errors.New("give a size with its unit, such as 8GB or 500MB, or off")
	}
	o.slotBudget = int64(bytes)
	return nil
}

func (o *engineOptions) setSlotFolder(value string) (err error) {
	if found, err := os.Stat(value); err != nil || !found.IsDir() {
		return fmt.Errorf("%q is no folder; give the one that the engine has as its --slot-save-path", value)
	}
	o.slotFolder, err = filepath.Abs(value)
	return err
}
