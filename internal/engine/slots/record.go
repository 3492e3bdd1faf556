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

// staleDivisor: a slot is saved again once it lacks a twentieth of its prompt. A save writes all of it, often a
// gigabyte, so one after every turn would wear a disk out.
const staleDivisor = 20

// record is what is known of one conversation's file. One without tokens is of a file that cannot be used.
type record struct {
	engine.Saved
	Engine  string    `json:"engine"` // its address, or "" for the one that Précis starts
	Weights string    `json:"weights"`
	Start   uint32    `json:"start"`            // the checksum of the tokens
	Folder  string    `json:"folder,omitempty"` // if it is known
	Sum     uint32    `json:"sum,omitempty"`    // then, the checksum of the file
	At      time.Time `json:"at"`
}

// fileName is safe on any system, whatever an imported conversation's id holds.
func fileName(id string) string { return fmt.Sprintf("precis-%x.slot", id) }

func (r *record) path(id string) string { return filepath.Join(r.Folder, fileName(id)) }

// weightsOf tells models apart. The engine checks only a file's shape, which a fine-tune shares with its base.
func weightsOf(model chat.Model) string {
	file, err := os.Stat(model.Path)
	if err != nil {
		return model.ID // the engine is on another machine
	}
	return fmt.Sprint(model.ID, " ", file.Size(), " ", file.ModTime().Unix())
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli) // processors compute it themselves

func sumOfTokens(tokens []int32) uint32 {
	sum := crc32.New(castagnoli)
	_ = binary.Write(sum, binary.LittleEndian, tokens) // a hash takes everything
	return sum.Sum32()
}

func sumOfFile(path string) (uint32, error) {
	file, err := os.Open(path)
	if err != nil {
		return 0, err
	}
	defer func() { _ = file.Close() }()
	sum := crc32.New(castagnoli)
	_, err = io.Copy(sum, file)
	return sum.Sum32(), err
}

// serves reports whether the file holds nearly all of a prompt's start.
func (r *record) serves(start []int32, weights string) bool {
	lacks := len(start) - r.Tokens
	if r.Weights != weights || lacks < 0 || lacks > len(start)/staleDivisor {
		return false
	}
	return sumOfTokens(start[:r.Tokens]) == r.Start
}

// intact reports whether the file is as it was written, as far as that can be seen from here.
// The engine takes a damaged one as long as its sizes are right, and then answers with noise.
func (r *record) intact(id string) bool {
	if r.Folder == "" {
		return true
	}
	sum, err := sumOfFile(r.path(id))
	return err == nil && sum == r.Sum
}
