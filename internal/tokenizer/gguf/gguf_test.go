package gguf

import (
	"bytes"
	"encoding/binary"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

// file lays out numbers at their own width, and strings after their length.
func file(parts ...any) []byte {
	out := []byte(Magic)
	for _, part := range parts {
		if text, ok := part.(string); ok {
			out = binary.LittleEndian.AppendUint64(out, uint64(len(text)))
			part = []byte(text)
		}
		out, _ = binary.Append(out, binary.LittleEndian, part) // every part has a fixed size
	}
	return out
}

const (
	version   = uint32(3)
	noTensors = uint64(0)
)

var sample = file(version, noTensors, uint64(5),
	"general.architecture", uint32(typeString), "llama",
	"tokens", uint32(typeArray), uint32(typeString), uint64(2), "a", "bc",
	"heads", uint32(typeArray), uint32(2), uint64(3), []uint16{8, 0, 300},
	"length", uint32(10), uint64(1<<40),
	"epsilon", uint32(6), float32(1),
)

func TestValuesAreReadByTheirFullKeys(t *testing.T) {
	path := filepath.Join(t.TempDir(), "model")
	if err := os.WriteFile(path, sample, 0o600); err != nil {
		t.Fatal(err)
	}
	keys, err := ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	for name, c := range map[string]struct{ got, want any }{
		"a string":          {keys.Text("general.architecture"), "llama"},
		"strings":           {keys.Texts("tokens"), []string{"a", "bc"}},
		"narrow numbers":    {keys.Numbers("heads"), []uint64{8, 0, 300}},
		"a wide number":     {keys.Numbers("length"), []uint64{1 << 40}},
		"a float":           {keys.Numbers("epsilon"), []uint64{0x3f800000}},
		"a missing key":     {keys.Text("missing"), ""},
		"text as a number":  {keys.Numbers("tokens"), []uint64(nil)},
		"a number as texts": {keys.Texts("length"), []string(nil)},
	} {
		if !reflect.DeepEqual(c.got, c.want) {
			t.Errorf("%s: got %v, want %v", name, c.got, c.want)
		}
	}
}

func TestEveryCutIsAnError(t *testing.T) {
	for n := range sample {
		if _, err := Read(bytes.NewReader(sample[:n])); err == nil {
			t.Errorf("the first %d bytes were read", n)
		}
	}
}

func TestABadFileIsRefusedWithItsCause(t *testing.T) {
	const huge = uint64(1 << 60)
	for name, c := range map[string]struct {
		content []byte
		want    string
	}{
		"another format":  {[]byte("PK\x03\x04 an archive"), "not a GGUF"},
		"a later version": {file(uint32(9)), "version 9"},
		"endless keys":    {file(version, noTensors, huge), "damaged"},
		"an endless key":  {file(version, noTensors, uint64(1), huge), "damaged"},
		"an endless list": {file(version, noTensors, uint64(1), "k", uint32(typeArray), uint32(0), huge), "damaged"},
		"an unknown type": {file(version, noTensors, uint64(1), "k", uint32(99)), "damaged"},
	} {
		_, err := Read(bytes.NewReader(c.content))
		if err == nil {
			t.Errorf("%s was read", name)
		} else if !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: %q lacks %q", name, err, c.want)
		}
	}
}
