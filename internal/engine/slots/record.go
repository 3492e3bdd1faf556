package slots

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"time"

	"precis/internal/chat"
	"precis/internal/engine"
)

// staleDivisor has a slot saved again once it lacks a twentieth of its prompt. A save writes the whole slot, often a
// gigabyte, so saving after every turn would wear a disk out.
const staleDivisor = 20

// record describes one conversation's file. Without tokens, the file is unusable.
type record struct {
	engine.Saved
	Engine  string    `json:"engine"` // its address, or "" for the one that Précis starts
	Weights string    `json:"weights"`
	Start   uint32    `json:"start"`            // the checksum of the tokens
	Folder  string    `json:"folder,omitempty"` // if it is known
	Sum     uint32    `json:"sum,omitempty"`    // the checksum of the file, if Folder is known
	At      time.Time `json:"at"`
}

// fileName is safe on any system, whatever an imported conversation's id holds.
func fileName(id string) string { return fmt.Sprintf("precis-%x.slot", id) }

func (r *record) path(id string) string { return filepath.Join(r.Folder, fileName(id)) }

// weightsID identifies a model. The engine checks only a file's shape, which a fine-tune shares with its base.
func weightsID(model chat.Model) string {
	file, err := os.Stat(model.Path)
	if err != nil {
		return model.ID // the engine is on another machine
	}
	return fmt.Sprint(model.ID, " ", file.Size(), " ", file.ModTime().Unix())
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli) // it is hardware-accelerated

func tokensChecksum(tokens []int32) uint32 {
	sum := crc32.New(castagnoli)
	_ = binary.Write(sum, binary.LittleEndian, tokens) // writing to a hash never fails
	return sum.Sum32()
}

func fileChecksum(path string) (uint32, error) {
	file, err := os.Open(path)
	if err != nil {
		return 0, err
	}
	defer func() { _ = file.Close() }()
	sum := crc32.New(castagnoli)
	_, err = io.Copy(sum, file)
	return sum.Sum32(), err
}

// covers reports whether the file holds nearly all of a prefix.
func (r *record) covers(prefix []int32, weights string) bool {
	lacks := len(prefix) - r.Tokens
	if r.Weights != weights || lacks < 0 || lacks > len(prefix)/staleDivisor {
		return false
	}
	return tokensChecksum(prefix[:r.Tokens]) == r.Start
}

// intact reports whether the file is as it was written, if it can be read from here.
// The engine accepts a damaged file as long as its sizes are right, and then answers with noise.
func (r *record) intact(id string) bool {
	if r.Folder == "" {
		return true
	}
	sum, err := fileChecksum(r.path(id))
	return err == nil && sum == r.Sum
}
